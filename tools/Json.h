// Shorthands for writing JSON.
#pragma once

#include <llvm/Support/Format.h>
#include <llvm/Support/JSON.h>

namespace lw::json {

using llvm::json::OStream;

/// Source files need not be UTF-8, but JSON must.
inline llvm::json::Value text(const std::string &value) {
  return llvm::json::isUTF8(value) ? value : llvm::json::fixUTF8(value);
}

/// LLVM would write 17 digits.
inline void rounded(OStream &out, llvm::StringRef key, double value, int places) {
  out.attributeBegin(key);
  out.rawValue([&](llvm::raw_ostream &raw) { raw << llvm::format("%.*f", places, value); });
  out.attributeEnd();
}

template <class Items, class Write>
void list(OStream &out, llvm::StringRef key, const Items &items, Write write) {
  out.attributeArray(key, [&] {
    for (const auto &item : items)
      write(item);
  });
}

template <class Items, class Write>
void objects(OStream &out, llvm::StringRef key, const Items &items, Write write) {
  list(out, key, items, [&](const auto &item) { out.object([&] { write(item); }); });
}

} // namespace lw::json
