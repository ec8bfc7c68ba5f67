// The mean over segments of fixed-point columns: the first is the score, the others its parts.

#include "engine/formula.hpp"

namespace fastnlg {
namespace {

class Mean : public Formula {
 public:
  explicit Mean(const Options& options) : Mean(options.words("columns")) {}

  double corpus(const double* totals, double segments, size_t output) const override {
    return ratio(totals[output] / kFixedOne, segments);
  }

 private:
  explicit Mean(const std::vector<std::string>& columns)
      : Formula(columns, {columns.begin() + 1, columns.end()}) {}
};

const RegisterFormula<Mean> kFormula("mean");

}  // namespace
}  // namespace fastnlg
