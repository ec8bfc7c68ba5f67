#pragma once

#include <cinttypes>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>

#include "runtime/span.hpp"

namespace fastnlg {

// FNV-1a of all that one check computed. It prints its line when it ends.
class Digest {
 public:
  explicit Digest(std::string name) : name_(std::move(name)) {}
  ~Digest() { std::printf("%016" PRIx64 " %s\n", hash_, name_.c_str()); }

  void add(std::string_view bytes) {
    for (const char byte : bytes) hash_ = (hash_ ^ static_cast<uint8_t>(byte)) * 0x100000001B3;
    hash_ += bytes.size();
  }

  template <class T>
  void add(const T* values, size_t count) {
    add({reinterpret_cast<const char*>(values), count * sizeof(T)});
  }

 private:
  std::string name_;
  uint64_t hash_ = 0xCBF29CE484222325;
};

inline void expect(bool holds, const std::string& what) {
  if (!holds) throw std::logic_error("wrong: " + what);
}

}  // namespace fastnlg
