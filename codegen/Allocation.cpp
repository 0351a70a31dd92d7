#include "codegen/Allocation.h"

namespace lw {

Lines allocate(const std::string &pointer, const std::string &type, const std::string &count,
               Names &names) {
  // Sizes that the loops never use can be anything, and a sanitiser aborts at a huge request.
  const std::string most = "1e9";
  names.open();
  std::string wanted = names.fresh("wanted"), oldErrno = names.fresh("old_errno");
  names.close();
  return braced("", {"const double " + wanted + " = " + count + ";",
                     "const int " + oldErrno + " = LW_ERRNO;", "if (" + wanted + " < " + most + ")",
                     "  " + pointer + " = (" + type + (type.ends_with('*') ? "*" : " *") +
                         ")__builtin_calloc((__SIZE_TYPE__)(__INT64_TYPE__)" + wanted +
                         " + 1, sizeof *" + pointer + ");",
                     "LW_ERRNO = " + oldErrno + ";"});
}

} // namespace lw
