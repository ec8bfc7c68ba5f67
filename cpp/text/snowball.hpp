#pragma once

#include <string>

namespace fastnlg {

// Stems a lower-case word in place. This is Snowball's English stemmer (Porter 2002) as Meteor 1.5
// has it: without the exceptions added since 2022, and counting in UTF-16 units as Java does.
void snowball_stem(std::u16string& word);

}  // namespace fastnlg
