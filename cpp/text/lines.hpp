#pragma once

#include <cstddef>
#include <string_view>

#include "text/text.hpp"

namespace fastnlg {

// Borrows each line of `bytes`, without its LF or CRLF. Stops, and returns false, at the first that
// is not UTF-8.
bool split_lines(std::string_view bytes, Texts& lines);

struct RecordScan {
  size_t end;   // Of the last record that is whole and well-formed.
  bool faulty;  // Whether text follows a closing quotation mark in the next one.
};

// Follows the quoted cells of RFC 4180, which may hold line breaks. `bytes` are whole lines.
RecordScan scan_records(std::string_view bytes, char separator);

}  // namespace fastnlg
