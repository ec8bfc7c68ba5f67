#pragma once

#include <cstddef>

#include "engine/kernel.hpp"

namespace fastnlg {

constexpr size_t kChrfOrder = 6;

// chrF with its default settings, from 0 to 1, against one reference of a segment. The segment's
// reading must have characters as its tokens, and at least kChrfOrder orders.
double default_chrf(const Segment& characters, size_t reference);

}  // namespace fastnlg
