#pragma once

namespace fastnlg {

// Base of what is built once and then read by kernels on many threads: a language model, a latent
// space, a reference table. Anything derived from it can be passed to a kernel as an option.
class Model {
 public:
  virtual ~Model() = default;
};

}  // namespace fastnlg
