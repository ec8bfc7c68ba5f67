#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtime/model.hpp"

namespace fastnlg {

// A user's compiled function of a hypothesis's and a reference's ids. Threads call it at once.
struct UserFunction : Model {
  // Returns 0 if the function raised an exception, and else writes its value.
  using Entry = int32_t (*)(int32_t* hypothesis, int64_t hypothesis_size, int32_t* reference,
                            int64_t reference_size, double* value);

  explicit UserFunction(Entry compiled) : entry(compiled) {}

  Entry entry;
};

// Thrown when the function raised an exception or gave no valid score. Compiled code cannot hand
// an exception over, so the host language calls the function again on these ids to get it.
struct UserFunctionFailure {
  std::shared_ptr<const UserFunction> function;
  std::vector<int32_t> hypothesis, reference;
  std::string hypothesis_text, reference_text;
};

}  // namespace fastnlg
