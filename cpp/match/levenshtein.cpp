// Bit-parallel Levenshtein alignment, 64 reference positions at a time.
//
// Three choices decide between equally short scripts, and so the counts of each kind of edit. All
// are RapidFuzz's: shared ends are hits; a large table is first cut in two (Hirschberg 1975), at
// the earliest best position; and the walk back prefers deletion, then insertion.

#include "match/levenshtein.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "match/edit_column.hpp"
#include "match/match_masks.hpp"
#include "runtime/cancellation.hpp"

namespace fastnlg {
namespace {

// The diagonals that a script of at most `limit` edits can visit (Ukkonen 1985). Cells outside them
// come out too large, which changes no shortest script.
struct Band {
  Band(size_t hypothesis, size_t reference, size_t limit)
      : deletions((limit + reference - hypothesis) / 2),
        insertions((limit + hypothesis - reference) / 2) {}

  // The hypothesis tokens that the block of reference positions from `first` has to meet.
  std::pair<size_t, size_t> tokens(size_t first, size_t count) const {
    return {std::min(count, first - std::min(first, deletions + 1)),
            std::min(count, first + kWordBits + insertions + 1)};
  }

  size_t deletions, insertions;
};

struct Buffers {
  std::vector<Edit> script;
  std::vector<uint8_t> carries;  // Per hypothesis token: 1 for a rise, 2 for a fall.
  std::vector<EditColumn> columns;
};

// Writes the script from its end to its start.
class ScriptWriter {
 public:
  ScriptWriter(size_t room, size_t id_limit, Scratch& scratch)
      : id_limit_(id_limit),
        scratch_(scratch),
        buffers_(scratch.get<Buffers>()),
        end_(room_for(buffers_.script, room) + room),
        next_(end_) {}

  Span<const Edit> script() const { return {next_, static_cast<size_t>(end_ - next_)}; }

  // `limit` is no less than the distance.
  void align(Ids hypothesis, Ids reference, size_t limit) {
    size_t prefix = 0, suffix = 0, n = hypothesis.size(), m = reference.size();
    for (; n && m && hypothesis[prefix] == reference[prefix]; --n, --m) ++prefix;
    for (; n && m && hypothesis[prefix + n - 1] == reference[prefix + m - 1]; --n, --m) ++suffix;
    hypothesis = hypothesis.slice(prefix, n);
    reference = reference.slice(prefix, m);
    limit = std::min(limit, std::max(n, m));
    check_table_size(n, m);

    write(kHit, suffix);
    if (std::min(m, 2 * limit + 1) * n < kMostCells || m <= kWordBits || n < 10) {
      trace(hypothesis, reference, Band(n, m, limit));
    } else {
      halve(hypothesis, reference, limit);
    }
    write(kHit, prefix);
  }

 private:
  static constexpr size_t kMostCells = size_t{1} << 22;

  void write(Edit edit, size_t count) { std::fill_n(next_ -= count, count, edit); }

  // Passes the hypothesis over the block at `first`, giving each column to `keep`.
  template <class Keep>
  EditColumn sweep(Ids hypothesis, Ids reference, size_t first, Band band, Keep keep) {
    const auto [begin, end] = band.tokens(first, hypothesis.size());
    if (end - begin > 4096) poll_cancellation();
    const MatchMasks masks(reference.slice(first, kWordBits), id_limit_, scratch_);
    EditColumn column;
    if (reference.size() <= kWordBits) {
      for (size_t at = begin; at < end; ++at) {
        column.advance(masks[hypothesis[at]]);
        keep(column);
      }
      return column;
    }
    if (first == 0) buffers_.carries.assign(hypothesis.size(), 1);
    uint8_t* carries = buffers_.carries.data();
    for (size_t at = begin; at < end; ++at) {
      const uint64_t carry = carries[at];
      const auto across = column.advance(masks[hypothesis[at]], {carry & 1, carry >> 1}).across;
      carries[at] = static_cast<uint8_t>(across.rises >> 63 | across.falls >> 63 << 1);
      keep(column);
    }
    return column;
  }

  void trace(Ids hypothesis, Ids reference, Band band) {
    size_t kept = 0, first = 0;
    for (; first < reference.size(); first += kWordBits) {
      const auto [begin, end] = band.tokens(first, hypothesis.size());
      EditColumn* next = room_for(buffers_.columns, kept + end - begin) + kept;
      sweep(hypothesis, reference, first, band, [&](const EditColumn& made) { *next++ = made; });
      kept += end - begin;
    }

    size_t i = hypothesis.size(), j = reference.size();
    Edit* next = next_;
    while (i && j) {
      const auto [begin, end] = band.tokens(first -= kWordBits, hypothesis.size());
      const EditColumn* columns = buffers_.columns.data() + (kept -= end - begin);
      while (i && j > first) {
        const uint64_t bit = uint64_t{1} << (j - 1 - first);
        if (columns[i - 1 - begin].rises & bit) {
          *--next = kDeletion;
          --j;
        } else if (--i && columns[i - 1 - begin].falls & bit) {
          *--next = kInsertion;
        } else {
          *--next = hypothesis[i] == reference[--j] ? kHit : kSubstitution;
        }
      }
    }
    next_ = next;
    write(kDeletion, j);
    write(kInsertion, i);
  }

  // The distance from the hypothesis to each prefix of the reference.
  std::vector<size_t> distances(Ids hypothesis, Ids reference, Band band) {
    std::vector<size_t> found{hypothesis.size()};
    for (size_t first = 0; first < reference.size(); first += kWordBits) {
      const EditColumn last = sweep(hypothesis, reference, first, band, [](const EditColumn&) {});
      for (size_t at = 0; at < kWordBits; ++at) {
        found.push_back(found.back() + (last.rises >> at & 1) - (last.falls >> at & 1));
      }
    }
    return found;
  }

  // Where in the reference the middle of the hypothesis falls, and the edits on both sides.
  struct Cut {
    size_t at, before, after;

    size_t edits() const { return before + after; }
  };

  // The earliest best cut among the scripts of at most `limit` edits. If there is no such script,
  // its edits are more than `limit`, and no fewer than the distance.
  Cut best_cut(Ids hypothesis, Ids reference, size_t limit) {
    const auto reversed = [](Ids ids) {
      return std::vector<uint32_t>(std::reverse_iterator(ids.end()),
                                   std::reverse_iterator(ids.begin()));
    };
    const size_t n = hypothesis.size(), m = reference.size();
    const Band band(n, m, limit);
    const std::vector<size_t> before = distances(hypothesis.slice(0, n / 2), reference, band);
    const std::vector<size_t> after =
        distances(reversed(hypothesis.slice(n / 2, n)), reversed(reference), band);
    Cut best{0, before[0], after[m]};
    for (size_t at = 1; at <= m; ++at) {
      if (before[at] + after[m - at] < best.edits()) best = {at, before[at], after[m - at]};
    }
    return best;
  }

  // Unless `limit` is known to be the distance, narrower bands are tried first. They take little
  // time, and each gives a script whose edits are a new limit.
  void halve(Ids hypothesis, Ids reference, size_t limit) {
    const size_t n = hypothesis.size(), m = reference.size();
    size_t tried = limit < std::max(n, m) ? limit : std::max(n, m) - std::min(n, m) + kWordBits;
    Cut cut;
    for (;; tried *= 4) {
      if (tried > limit / 4) tried = limit;
      if ((cut = best_cut(hypothesis, reference, tried)).edits() <= tried) break;
      limit = std::min(limit, cut.edits());
    }
    align(hypothesis.slice(n / 2, n), reference.slice(cut.at, m), cut.after);
    align(hypothesis.slice(0, n / 2), reference.slice(0, cut.at), cut.before);
  }

  size_t id_limit_;
  Scratch& scratch_;
  Buffers& buffers_;
  Edit* end_;
  Edit* next_;
};

std::array<int64_t, 4> count_edits(Span<const Edit> script, size_t hypothesis, size_t reference) {
  const auto size = static_cast<int64_t>(script.size());
  const int64_t hits = std::count(script.begin(), script.end(), kHit);
  const int64_t deletions = size - static_cast<int64_t>(hypothesis);
  const int64_t insertions = size - static_cast<int64_t>(reference);
  return {hits, size - hits - deletions - insertions, deletions, insertions};
}

}  // namespace

Span<const Edit> edit_script(Ids hypothesis, Ids reference, size_t id_limit, Scratch& scratch) {
  const size_t room = hypothesis.size() + reference.size();
  ScriptWriter writer(room, id_limit, scratch);
  writer.align(hypothesis, reference, room);
  return writer.script();
}

ClosestReference closest_reference(Ids hypothesis, Span<const Sentence> references, size_t id_limit,
                                   bool first_on_ties, Scratch& scratch) {
  ClosestReference best{};
  int64_t best_errors = 1, best_size = 0;
  for (size_t index = 0; index < references.size(); ++index) {
    const Ids reference = references[index].ids;
    const auto counts = count_edits(edit_script(hypothesis, reference, id_limit, scratch),
                                    hypothesis.size(), reference.size());
    const int64_t errors = counts[kSubstitution] + counts[kDeletion] + counts[kInsertion];
    const int64_t size = std::max<int64_t>(1, static_cast<int64_t>(reference.size()));
    const int64_t excess = errors * best_size - best_errors * size;
    if (excess < 0 || (excess == 0 && !first_on_ties && counts < best.counts)) {
      best = {index, counts};
      best_errors = errors;
      best_size = size;
    }
  }
  return best;
}

}  // namespace fastnlg
