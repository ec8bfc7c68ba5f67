// Padded arrays of token ids as columns of tokenised texts. Ids are written as Tokens writes them,
// so they match those of Tokens, and of models and tables that were fitted on Tokens.

#include <pybind11/stl.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "bindings/arrow_column.hpp"
#include "bindings/binding.hpp"
#include "bindings/buffers.hpp"
#include "engine/prefixes.hpp"
#include "runtime/bits.hpp"

namespace fastnlg {
namespace {

// What a position of the array is to its row's text. core/token_batch.py has the same numbers.
enum Role : uint8_t { kOutside, kToken, kEnd };

struct SpecialIds {
  std::vector<int64_t> ends, pads;

  static bool among(const std::vector<int64_t>& ids, int64_t id) {
    bool found = false;
    for (const int64_t special : ids) found |= id == special;
    return found;
  }
  bool is_end(int64_t id) const { return among(ends, id); }
  bool is_padding(int64_t id) const { return id < 0 || among(pads, id); }
};

// An id that both pads and ends is padding before the first token, if any token follows.
void assign_roles(Span<const int64_t> ids, const SpecialIds& special, uint8_t* roles) {
  std::fill_n(roles, ids.size(), kOutside);
  size_t at = 0;
  while (at < ids.size() && special.is_padding(ids[at])) ++at;
  for (at = at == ids.size() ? 0 : at; at < ids.size(); ++at) {
    if (special.is_end(ids[at])) {
      roles[at] = kEnd;
      return;
    }
    roles[at] = special.is_padding(ids[at]) ? kOutside : kToken;
  }
}

// Writes an id in decimal and ends the token. It may write up to 8 bytes past the returned end.
char* write_token(uint64_t id, char* out) {
  if (id < 100'000'000) {
    // Halves of four digits, then of two, then digits: all in one word, the first digit lowest.
    uint64_t digits = id / 10'000 | id % 10'000 << 32;
    uint64_t high = (digits * 10'486 >> 20) & 0x0000007F0000007F;
    digits = high | (digits - 100 * high) << 16;
    high = (digits * 103 >> 10) & 0x000F000F000F000F;
    digits = high | (digits - 10 * high) << 8;
    const unsigned zeros = lowest_bit(digits | uint64_t{1} << 56) / 8;
    digits = (digits | 0x3030303030303030) >> 8 * zeros;
    std::memcpy(out, &digits, 8);
    out += 8 - zeros;
  } else {
    const std::string digits = std::to_string(id);
    out = std::copy(digits.begin(), digits.end(), out);
  }
  *out = kTokenEnd;
  return out + 1;
}

// A text for each of `rows` rows, and the role of each position.
ArrowColumn read_ids(const py::buffer& array, size_t rows, std::vector<int64_t> ends,
                     std::vector<int64_t> pads, const py::buffer& roles_out) {
  const py::buffer_info ids_info = array.request(), roles_info = roles_out.request(true);
  const Span<const int64_t> ids = as_span<const int64_t>(ids_info);
  uint8_t* roles = as_span<uint8_t>(roles_info, ids.size()).data();
  const size_t width = rows == 0 ? 0 : ids.size() / rows;
  const SpecialIds special{std::move(ends), std::move(pads)};
  const WithoutGil unlocked(ids.size());

  // Room for the longest ids. Pages that are never written cost nothing.
  constexpr size_t kLongestToken = 20;
  const std::shared_ptr<char[]> bytes(new char[ids.size() * kLongestToken + 1]);
  ArrowColumn column{{}, {}, bytes};
  column.texts.reserve(rows);
  char* out = bytes.get();
  for (size_t row = 0; row < rows; ++row, roles += width) {
    if (row % 256 == 255) poll_cancellation();
    const Span<const int64_t> own = ids.slice(row * width, width);
    assign_roles(own, special, roles);
    const char* begin = out;
    for (size_t at = 0; at < width; ++at) {
      if (roles[at] == kToken) out = write_token(static_cast<uint64_t>(own[at]), out);
    }
    column.texts.emplace_back(begin, static_cast<size_t>(out - begin), Text::Encoding::tokens);
  }
  return column;
}

// Each `size` texts in turn as one row, without the empty ones.
ArrowColumn group_ids(const ArrowColumn& column, size_t size) {
  if (size == 0 || column.texts.size() % size != 0) throw py::value_error("groups must be full");
  ArrowColumn grouped{{}, {0}, column.owner};
  for (size_t index = 0; index < column.texts.size(); ++index) {
    if (column.texts[index].size > 0) grouped.texts.push_back(column.texts[index]);
    if ((index + 1) % size == 0) grouped.starts.push_back(grouped.texts.size());
  }
  return grouped;
}

// Each text up to each of its tokens. No byte is copied.
ArrowColumn id_prefixes(const ArrowColumn& column) {
  ArrowColumn prefixes{{}, {}, column.owner};
  for (const Text& text : column.texts) {
    const char* bytes = static_cast<const char*>(text.data);
    for (size_t at = 0; at < text.size; ++at) {
      if (bytes[at] == kTokenEnd) prefixes.texts.emplace_back(bytes, at + 1, text.encoding);
    }
  }
  return prefixes;
}

const RegisterBinding kBinding([](py::module_& module) {
  module.def("read_ids", &read_ids);
  module.def("group_ids", &group_ids);
  module.def("id_prefixes", &id_prefixes);
  module.def("prefix_scores", [](std::shared_ptr<Kernel> kernel, std::shared_ptr<Formula> formula,
                                 size_t output, size_t width) {
    return prefix_scores(std::move(kernel), std::move(formula), output, width);
  });
});

}  // namespace
}  // namespace fastnlg
