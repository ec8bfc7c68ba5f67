#pragma once

#include <cstddef>

namespace fastnlg {

// Stems a lower-case UTF-8 word in place and returns its new size, which is never larger.
// This is Porter (1980) with NLTK's extensions, the form that rouge-score and NLTK's METEOR use.
size_t porter_stem(char* word, size_t size);

}  // namespace fastnlg
