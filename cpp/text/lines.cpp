#include "text/lines.hpp"

#include <algorithm>
#include <optional>

#include "text/utf8.hpp"

namespace fastnlg {

bool split_lines(std::string_view bytes, Texts& lines) {
  while (!bytes.empty()) {
    std::string_view line = bytes.substr(0, bytes.find('\n'));
    const bool ended = line.size() < bytes.size();
    bytes.remove_prefix(line.size() + ended);
    // UTF-16 without a byte-order mark can pass for UTF-8, but has a zero beside each LF.
    if (!line.empty() && (line.front() == '\0' || line.back() == '\0')) return false;
    if (ended && !line.empty() && line.back() == '\r') line.remove_suffix(1);
    const std::optional<Text> text = utf8::checked(line);
    if (!text) return false;
    lines.borrow(*text);
  }
  return true;
}

RecordScan scan_records(std::string_view bytes, char separator, bool quotes,
                        std::string_view first_name) {
  const auto ends_cell = [&](char c) { return c == separator || c == '\n' || c == '\r'; };
  const auto next = [&](char c, size_t from) {
    return std::min(bytes.find(c, from), bytes.size());
  };
  const auto may_be_no_row = [&](std::string_view line) {
    const char filler[] = {separator, ' ', '\t', '\r', '"'};
    line.remove_prefix(std::min(line.find_first_not_of(filler, 0, sizeof filler), line.size()));
    if (line.empty() || line.substr(0, 3) == "\xEF\xBB\xBF") return true;
    if (line.substr(0, first_name.size()) != first_name) return false;
    line.remove_prefix(first_name.size());
    const size_t after = line.find_first_not_of(' ');
    return after == line.npos || ends_cell(line[after]) || line[after] == '"';
  };

  RecordScan scan;
  size_t quote = quotes ? next('"', 0) : bytes.size();  // The next one outside quoted cells.
  while (scan.end < bytes.size()) {
    size_t line_end = next('\n', scan.end);
    if (may_be_no_row(bytes.substr(scan.end, line_end - scan.end))) return {0, false};
    for (; quote < line_end; quote = next('"', quote + 1)) {
      if (quote > 0 && !ends_cell(bytes[quote - 1])) continue;  // Within a cell, it is plain text.
      for (;; ++quote) {
        quote = next('"', quote + 1);
        if (quote == bytes.size()) return scan;
        if (quote + 1 == bytes.size() || bytes[quote + 1] != '"') break;
      }
      if (quote + 1 < bytes.size() && !ends_cell(bytes[quote + 1])) return {0, false};
      if (quote > line_end) {
        scan.has_breaks = true;
        line_end = next('\n', quote);
      }
    }
    scan.end = std::min(line_end + 1, bytes.size());
  }
  return scan;
}

}  // namespace fastnlg
