// The driver is the program that calls a function on one case. It reads the case from one file, and
// writes its results to another.
#pragma once

#include "tools/verify/Cases.h"

namespace lw::verification {

/// The definition of `lw_drive`. It follows the user's file and support/support.h.
std::string driverText(const Memory &memory);

enum class Recorded {
  /// Also the memory that the original only reads, since a wrong rewrite may write to it.
  Everything,
  Outputs
};
std::string caseText(const Memory &memory, const Case &call, const Givens &givens,
                     const std::vector<double> &constants, Recorded recorded);

/// What a driver wrote.
class Results {
public:
  /// Nothing if the program ended before the driver did.
  static std::optional<Results> from(const Memory &memory, std::string contents);

  size_t countOf(const Part &part) const;
  std::string_view bytesOf(const Part &part) const;
  long double value(const Part &part, size_t at) const;

  /// One for each round.
  std::vector<double> seconds;

private:
  struct Numbers {
    size_t start, numberBytes, bytes;
  };
  std::string contents;
  std::vector<Numbers> parts;
};

} // namespace lw::verification
