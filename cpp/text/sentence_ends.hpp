#pragma once

#include <cstddef>
#include <string_view>

namespace fastnlg {

// The position just after the first sentence that ends at or after `from`, or npos. The text is
// that of a Sentence, which may have been lower-cased, so letter case plays no part.
size_t find_sentence_end(std::string_view text, size_t from);

}  // namespace fastnlg
