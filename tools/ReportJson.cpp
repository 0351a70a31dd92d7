#include "tools/Json.h"
#include "tools/Report.h"

namespace lw {
namespace {

using namespace json;

/// Writes a short array on one line.
void row(OStream &out, const llvm::json::Array &values) {
  out.rawValue(
      [&](llvm::raw_ostream &raw) { raw << llvm::json::Value(llvm::json::Array(values)); });
}

void row(OStream &out, llvm::StringRef key, const llvm::json::Array &values) {
  out.attributeBegin(key);
  row(out, values);
  out.attributeEnd();
}

llvm::json::Array texts(const std::vector<std::string> &values) {
  llvm::json::Array result;
  for (const std::string &value : values)
    result.push_back(text(value));
  return result;
}

void write(OStream &out, const RegionReport::Dependence &dependence) {
  out.attribute("kind", nameOf(dependence.kind));
  out.attribute("variable", text(dependence.variable));
  out.attribute("source", dependence.source);
  out.attribute("sink", dependence.sink);
  llvm::json::Array direction;
  for (int sign : dependence.vector.signs)
    direction.push_back(sign > 0 ? "<" : sign < 0 ? ">" : "=");
  row(out, "direction", direction);
  row(out, "distance", llvm::json::Array(dependence.vector.distances));
  out.attribute("exact", dependence.exact);
  out.attribute("source_reference", text(dependence.sourceReference));
  out.attribute("sink_reference", text(dependence.sinkReference));
  out.attribute("carried_by", dependence.carrier.empty() ? nullptr : text(dependence.carrier));
}

void write(OStream &out, const RegionReport &region) {
  out.attribute("function", text(region.function));
  out.attribute("instance", text(region.instance));
  out.attribute("line", region.line);
  row(out, "resolved", texts(region.resolved));
  objects(out, "loops", region.loops, [&](auto &loop) {
    out.attribute("counter", text(loop.counter));
    out.attribute("line", loop.line);
    out.attribute("parallel", loop.parallel);
    row(out, "private", texts(loop.privates));
    if (!loop.firstPrivates.empty())
      row(out, "firstprivate", texts(loop.firstPrivates));
    row(out, "reductions", texts(loop.reductions));
    out.attribute("bounded_by_data", loop.boundedByData);
  });
  objects(out, "statements", region.statements, [&](auto &statement) {
    out.attribute("id", statement.id);
    out.attribute("line", statement.line);
    row(out, "in", texts(statement.in));
    row(out, "out", texts(statement.out));
    row(out, "loops", texts(statement.loops));
  });
  objects(out, "assumptions", region.assumptions, [&](auto &assumption) {
    out.attribute("kind", assumption.kind);
    out.attribute("line", assumption.line);
    out.attribute("text", text(assumption.text));
  });
  objects(out, "dependences", region.dependences, [&](auto &each) { write(out, each); });
  objects(out, "nests", region.chains, [&](auto &nest) {
    row(out, "loops", texts(nest.loops));
    out.attribute("line", nest.line);
    list(out, "legal_orders", nest.orders, [&](auto &order) { row(out, texts(order)); });
    out.attribute("all_orders_tried", nest.allOrdersTried);
    list(out, "tileable_bands", nest.bands, [&](auto &band) { row(out, texts(band)); });
  });
  list(out, "concurrent", region.concurrent,
       [&](auto &pair) { row(out, texts({pair.first, pair.second})); });
}

void write(OStream &out, const Report &report) {
  out.attribute("file", text(report.file));
  objects(out, "regions", report.regions, [&](auto &region) { write(out, region); });
  objects(out, "skipped", report.skipped, [&](auto &skipped) {
    out.attribute("function", text(skipped.function));
    out.attribute("instance", text(skipped.instance));
    out.attribute("line", skipped.loop.line);
    out.attribute("reason", text(skipped.reason.message));
    out.attribute("reason_line", skipped.reason.where.line);
  });
  if (!report.headers.empty())
    objects(out, "headers", report.headers, [&](const Report &header) { write(out, header); });
}

} // namespace

std::string toJson(const Report &report) {
  std::string result;
  llvm::raw_string_ostream stream(result);
  OStream out(stream, 2);
  out.object([&] {
    out.attribute("schema", 1);
    write(out, report);
  });
  return result + "\n";
}

} // namespace lw
