#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fastnlg::subwords {

// Copies of the text behind each unknown token, in order.
class UnknownTexts {
 public:
  size_t size() const { return starts_.size() - 1; }

  std::string_view operator[](size_t index) const {
    return {bytes_.data() + starts_[index], starts_[index + 1] - starts_[index]};
  }

  void add(std::string_view text) { starts_.push_back(bytes_.append(text).size()); }

  void clear() {
    bytes_.clear();
    starts_.resize(1);
  }

 private:
  std::string bytes_;
  std::vector<size_t> starts_{0};
};

}  // namespace fastnlg::subwords
