#include "text/lines.hpp"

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

RecordScan scan_records(std::string_view bytes, char separator) {
  const auto ends_cell = [&](char c) { return c == separator || c == '\n' || c == '\r'; };
  size_t end = 0;
  for (size_t at = 0;;) {  // `at` is outside quotation marks.
    const size_t open = bytes.find('"', at);
    if (open == bytes.npos) return {bytes.size(), false};
    const size_t line_end = bytes.substr(at, open - at).rfind('\n');
    if (line_end != bytes.npos) end = at + line_end + 1;
    at = open + 1;
    if (open > 0 && !ends_cell(bytes[open - 1])) continue;  // Within a cell, it is plain text.
    for (;; ++at) {
      at = bytes.find('"', at);
      if (at == bytes.npos) return {end, false};
      if (++at == bytes.size() || bytes[at] != '"') break;
    }
    if (at < bytes.size() && !ends_cell(bytes[at])) return {end, true};
  }
}

}  // namespace fastnlg
