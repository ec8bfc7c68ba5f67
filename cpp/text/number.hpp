#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

namespace fastnlg {

inline bool is_blank(char byte) { return byte == ' ' || byte == '\t' || byte == '\r'; }
inline bool is_digit(char byte) { return static_cast<unsigned char>(byte - '0') < 10; }

// strtod follows the locale, and from_chars of a float is missing from some standard libraries.
// The field is followed by white space, which ends every loop here.
inline std::optional<double> parse_number(std::string_view field) {
  static constexpr double kPowers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  constexpr uint64_t kFull = 100'000'000'000'000'000;
  const char* at = field.data();
  const bool negative = *at == '-';
  at += negative || *at == '+';

  uint64_t digits = 0;
  int64_t exponent = 0;
  const char* const first = at;
  for (; is_digit(*at); ++at) {
    digits < kFull ? void(digits = digits * 10 + (*at - '0')) : void(++exponent);
  }
  const bool point = *at == '.';
  for (at += point; is_digit(*at); ++at) {
    if (digits < kFull) digits = digits * 10 + (*at - '0'), --exponent;
  }
  if (at - first == point) {
    for (const char* infinity : {"-inf", "-Inf", "-INF", "-infinity", "-Infinity"}) {
      if (field == infinity) return -HUGE_VAL;
    }
    return std::nullopt;
  }
  if (*at == 'e' || *at == 'E') {
    const bool down = *++at == '-';
    at += down || *at == '+';
    if (!is_digit(*at)) return std::nullopt;
    int64_t power = 0;
    for (; is_digit(*at); ++at) power = std::min<int64_t>(power * 10 + (*at - '0'), INT32_MAX);
    exponent += down ? -power : power;
  }
  if (at != field.data() + field.size()) return std::nullopt;
  const auto whole = static_cast<double>(digits);
  const double value = exponent <= 0 && exponent > -16
                           ? whole / kPowers[-exponent]
                           : whole * std::pow(10.0, std::min<double>(exponent, 200));
  return negative ? -value : value;
}

}  // namespace fastnlg
