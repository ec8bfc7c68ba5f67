#pragma once

#include <cassert>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace fastnlg {

// A borrowed run of elements: the part of C++20's std::span that the kernels use.
template <class T>
class Span {
 public:
  constexpr Span() = default;
  constexpr Span(T* data, size_t size) : data_(data), size_(size) {}
  template <class Container, class = std::enable_if_t<std::is_convertible_v<
                                 decltype(std::declval<Container&>().data()), T*>>>
  constexpr Span(Container&& container) : data_(container.data()), size_(container.size()) {}

  constexpr T* data() const { return data_; }
  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T* begin() const { return data_; }
  constexpr T* end() const { return data_ + size_; }
  constexpr T& operator[](size_t index) const {
    assert(index < size_);
    return data_[index];
  }

  // Up to `count` elements from `first`, which must not lie past the end.
  constexpr Span slice(size_t first, size_t count) const {
    assert(first <= size_);
    return {data_ + first, count < size_ - first ? count : size_ - first};
  }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace fastnlg
