#include "analyzer/frontend/Instances.h"
#include "analyzer/frontend/FunctionReader.h"
#include "analyzer/frontend/TypeNames.h"
#include "ir/ExprPrinter.h"

#include <clang/AST/DeclTemplate.h>

using namespace clang;

namespace lw {
namespace {

using Definitions = std::vector<const FunctionDecl *>;

void findInstances(const Decl &declaration, const FunctionDecl &pattern, Definitions &found) {
  if (const auto *generic = dyn_cast<FunctionTemplateDecl>(&declaration)) {
    for (const FunctionDecl *instance : generic->specializations())
      findInstances(*instance, pattern, found);
  } else if (const auto *generic = dyn_cast<ClassTemplateDecl>(&declaration)) {
    for (const ClassTemplateSpecializationDecl *instance : generic->specializations())
      findInstances(*instance, pattern, found);
  } else if (const auto *function = dyn_cast<FunctionDecl>(&declaration)) {
    function = function->getDefinition();
    if (function && function->getBody() && !function->isDependentContext() &&
        function->getTemplateInstantiationPattern() == &pattern &&
        !llvm::is_contained(found, function))
      found.push_back(function);
  } else if (const auto *record = dyn_cast<CXXRecordDecl>(&declaration)) {
    for (const Decl *member : record->decls())
      findInstances(*member, pattern, found);
  }
}

Definitions instancesOf(const FunctionDecl &pattern) {
  const Decl *outermost = pattern.getDescribedFunctionTemplate();
  for (const DeclContext *scope = pattern.getParent(); scope; scope = scope->getParent()) {
    const auto *record = dyn_cast<CXXRecordDecl>(scope);
    if (const auto *partial = dyn_cast<ClassTemplatePartialSpecializationDecl>(scope))
      outermost = partial->getSpecializedTemplate();
    else if (record && record->getDescribedClassTemplate())
      outermost = record->getDescribedClassTemplate();
  }
  Definitions found;
  if (outermost)
    findInstances(*outermost, pattern, found);
  return found;
}

/// Outermost first. A definition outside its class names the class's parameters afresh.
std::vector<const TemplateParameterList *> parametersOf(const FunctionDecl &pattern) {
  std::vector<const TemplateParameterList *> lists;
  for (unsigned at = 0; at < pattern.getNumTemplateParameterLists(); ++at)
    lists.push_back(pattern.getTemplateParameterList(at));
  for (const DeclContext *scope = pattern.getLexicalParent(); scope;
       scope = scope->getLexicalParent())
    if (const TemplateParameterList *own = cast<Decl>(scope)->getDescribedTemplateParams())
      lists.insert(lists.begin(), own);
  if (const TemplateParameterList *own = pattern.getDescribedTemplateParams())
    lists.push_back(own);
  return lists;
}

std::vector<const TemplateArgumentList *> argumentsOf(const FunctionDecl &instance) {
  std::vector<const TemplateArgumentList *> lists;
  for (const DeclContext *scope = instance.getParent(); scope; scope = scope->getParent())
    if (const auto *record = dyn_cast<ClassTemplateSpecializationDecl>(scope))
      lists.insert(lists.begin(), &record->getTemplateInstantiationArgs());
  if (const TemplateArgumentList *own = instance.getTemplateSpecializationArgs())
    lists.push_back(own);
  return lists;
}

void describeInstance(const FunctionDecl &instance, const FunctionDecl &pattern,
                      const SourceFile &file, Function &function) {
  PrintingPolicy policy = instance.getASTContext().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::vector<const TemplateParameterList *> parameters = parametersOf(pattern);
  std::vector<const TemplateArgumentList *> arguments = argumentsOf(instance);
  std::vector<std::string> texts, tests;
  bool testable = parameters.size() == arguments.size(), onlyNumbers = true;
  for (auto [names, values] : llvm::zip(parameters, arguments))
    for (auto [parameter, argument] : llvm::zip(*names, values->asArray())) {
      std::string &text = texts.emplace_back(), name = parameter->getNameAsString();
      llvm::raw_string_ostream out(text);
      argument.print(policy, out, true);
      bool isType = argument.getKind() == TemplateArgument::Type;
      // An unnamed parameter cannot be tested. That is harmless for the function's own, which its
      // body cannot use, but a class's can be used through the name of the class.
      if (name.empty() && !parameter->isImplicit()) {
        testable &= names == pattern.getDescribedTemplateParams();
        continue;
      }
      testable &= !parameter->isImplicit() &&
                  (isType || argument.getKind() == TemplateArgument::Integral) &&
                  canSpell(isType ? argument.getAsType() : argument.getIntegralType(), pattern);
      onlyNumbers &= !isType || argument.getAsType()->isArithmeticType();
      auto sameType = [&](const std::string &written, QualType type) {
        function.instanceHasTypes = true;
        tests.push_back(joined(
            {"__is_same(", written, ", ", fullName(type, instance.getASTContext()), ")"}, ""));
      };
      if (isType) {
        sameType(name, argument.getAsType());
        continue;
      }
      const auto *number = dyn_cast<NonTypeTemplateParmDecl>(parameter);
      if (testable && number && number->getType()->isDependentType())
        sameType("decltype(" + name + ")", argument.getIntegralType());
      tests.push_back(joined({name, text}, " == "));
    }
  function.instance = "<" + joined(texts, ", ") + ">";
  function.instanceTest = tests.empty() ? "true" : joined(tests, " && ");
  if (!testable)
    function.noRewrite = "the template cannot name its arguments " + function.instance +
                         ", so a rewrite could not be kept to them";
  else if (!onlyNumbers && !file.hasIfConstexpr)
    function.noRewrite = "a rewrite for " + function.instance +
                         " might not compile for other arguments; from C++17 on it can be kept "
                         "from them";
}

/// Adds the function, and then its lambdas that hold loops. Each starts as a copy of `header`.
void readWithLambdas(const FunctionDecl &definition, FileID id, const Function &header,
                     SourceFile &file) {
  Function &own = file.functions.emplace_back(header);
  FunctionReader(definition, id, *file.preprocessing, own).read();
  bool constant = own.isConstexpr;
  std::function<void(const Stmt *)> search = [&](const Stmt *statement) {
    const auto *lambda = dyn_cast_or_null<LambdaExpr>(statement);
    if (!lambda) {
      const auto *group = dyn_cast_or_null<DeclStmt>(statement);
      const auto *variable = group ? dyn_cast<VarDecl>(*group->decl_begin()) : nullptr;
      llvm::SaveAndRestore inside(constant, constant || (variable && variable->isConstexpr()));
      if (statement)
        llvm::for_each(statement->children(), search);
      return;
    }
    if (!anyWithin(lambda->getBody(), isLoop))
      return;
    Definitions bodies;
    Function inner = header;
    inner.isConstexpr = constant;
    if (const FunctionTemplateDecl *generic = lambda->getDependentCallOperator()) {
      for (const FunctionDecl *instance : generic->specializations())
        if (instance->getBody())
          bodies.push_back(instance);
      if (!bodies.empty())
        inner.noRewrite = "a generic lambda cannot name its arguments' types, so a rewrite could "
                          "not be kept to them";
    }
    if (bodies.empty() && !(header.lenient && lambda->isGenericLambda()))
      bodies.push_back(lambda->getCallOperator());
    for (const FunctionDecl *body : bodies) {
      if (const TemplateArgumentList *arguments = body->getTemplateSpecializationArgs()) {
        inner.instance = header.instance;
        llvm::raw_string_ostream out(inner.instance);
        printTemplateArgumentList(out, arguments->asArray(),
                                  body->getASTContext().getPrintingPolicy());
      }
      readWithLambdas(*body, id, inner, file);
    }
  };
  search(definition.getBody());
}

} // namespace

void readDefinition(const FunctionDecl &definition, Function header, SourceFile &file) {
  if (header.lenient && !header.signature && !anyWithin(definition.getBody(), [](const Stmt &part) {
        return isLoop(part) || isa<OMPExecutableDirective>(part);
      }))
    return;
  header.name = definition.getNameAsString();
  Definitions instances = instancesOf(definition);
  const SourceManager &sources = definition.getASTContext().getSourceManager();
  FileID id = sources.getFileID(sources.getExpansionLoc(definition.getEndLoc()));
  // Another file may instantiate a header's template.
  bool skipsPatterns = header.lenient || id != sources.getMainFileID();
  if (instances.empty() && !(skipsPatterns && definition.isDependentContext()))
    readWithLambdas(definition, id, header, file);
  for (const FunctionDecl *instance : instances) {
    Function own = header;
    describeInstance(*instance, definition, file, own);
    readWithLambdas(*instance, id, own, file);
  }
}

} // namespace lw
