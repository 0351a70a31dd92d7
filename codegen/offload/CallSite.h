// The call of a host function in the user's code, with the original loops behind it.
#pragma once

#include "codegen/HostArithmetic.h"
#include "codegen/SourceText.h"
#include "codegen/offload/HostFunction.h"

namespace lw {

class CallSite {
public:
  CallSite(const SourceFile &file, const Model &model, const std::deque<Buffer> &buffers);

  /// For the HostRequest.
  const std::map<const Variable *, std::string> &names() const { return lists; }
  Edit write(const std::string &name, const HostFunction &function);

private:
  Lines listRows(const Variable *array);

  const SourceFile &file;
  const Model &model;
  const std::deque<Buffer> &buffers;
  Printer printer;
  HostArithmetic arithmetic;
  std::map<const Variable *, std::string> lists;
  Lines boxDeclarations;
};

} // namespace lw
