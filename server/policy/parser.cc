#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/realm/text.h"
#include "proto/config.pb.h"
#include "server/config/yaml_proto.h"
#include "server/policy/policy.h"

namespace latte {
namespace {

using Texts = google::protobuf::RepeatedPtrField<std::string>;
using ParseEntry = absl::StatusOr<std::string> (*)(std::string_view typed);

constexpr uint32_t kMaxFutureEpochs = 1000;

bool IsWildcard(std::string_view san) {
  return IsUri(san) ? san.ends_with("/*") : san.starts_with("*@");
}

absl::StatusOr<std::string> ParseExactCaller(std::string_view typed) {
  ABSL_ASSIGN_OR_RETURN(std::string san, ParseCaller(typed));
  if (IsWildcard(san)) return absl::InvalidArgumentError("takes no wildcard");
  return san;
}

absl::StatusOr<std::string> ParseCallerPattern(std::string_view typed) {
  if (typed == "*") return "*";
  ABSL_ASSIGN_OR_RETURN(std::string pattern, ParseCaller(typed));
  const auto stars = std::ranges::count(pattern, '*');
  if (stars == (IsWildcard(pattern) ? 1 : 0)) return pattern;
  return absl::InvalidArgumentError("a wildcard is \"*\", \"*@domain\", or a URI ending in \"/*\"");
}

template <ParseEntry kParse>
absl::StatusOr<std::string> ParseAddress(std::string_view typed) {
  if (typed == "*" || IsUri(typed) || typed.find('/') != typed.npos) {
    return absl::InvalidArgumentError("expected a mail address, without a department before it");
  }
  return kParse(typed);
}

}  // namespace

class Policy::Parser {
 public:
  Parser(const v1::PolicyConfig& yaml, const YamlSource& source) : yaml_(yaml), source_(source) {}

  absl::StatusOr<Policy> Parse() && {
    ABSL_ASSIGN_OR_RETURN(policy_.operators_,
                          Set("operators", yaml_.operators(), ParseExactCaller));
    ABSL_ASSIGN_OR_RETURN(policy_.recovery_, Set("recovery", yaml_.recovery(), ParseExactCaller));
    ABSL_ASSIGN_OR_RETURN(policy_.members_,
                          Set("members", yaml_.members(), ParseAddress<ParseExactCaller>));
    ABSL_RETURN_IF_ERROR(CheckNoOperator("recovery", policy_.recovery_));
    ABSL_ASSIGN_OR_RETURN(policy_.recovery_rule_.keys_per_minute,
                          Rate("keys_per_minute", yaml_.keys_per_minute()));
    for (int i = 0; i < yaml_.rules_size(); ++i) {
      ABSL_RETURN_IF_ERROR(AddRule(absl::StrCat("rules[", i, "]"), yaml_.rules(i)));
    }
    return std::move(policy_);
  }

 private:
  absl::StatusOr<Names> Set(std::string_view key, const Texts& texts, ParseEntry parse) const {
    Names names;
    for (int i = 0; i < texts.size(); ++i) {
      absl::StatusOr<std::string> name = parse(texts[i]);
      if (!name.ok()) return source_.Error(absl::StrCat(key, "[", i, "]"), name.status().message());
      names.insert(*std::move(name));
    }
    return names;
  }

  absl::Status CheckNoOperator(std::string_view key, const Names& callers) const {
    for (const std::string& san : callers) {
      if (!policy_.IsOperator(san)) continue;
      return source_.Error(key, san + " is an operator, and an operator cannot fetch keys");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<uint32_t>> Rate(std::string_view key, uint32_t given) const {
    if (source_.LineOf(key) == 0) return policy_.recovery_rule_.keys_per_minute;
    if (given == 0) return source_.Error(key, "must be at least 1; leave it out for no limit");
    return given;
  }

  absl::Status AddRule(const std::string& key, const v1::PolicyConfig::Rule& given) {
    Rule rule = {.grounds = absl::StrCat("the rule at line ", source_.LineOf(key)),
                 .future_epochs = given.future_epochs()};
    if (given.has_past_epochs()) rule.past_epochs = given.past_epochs();
    if (rule.future_epochs > kMaxFutureEpochs) {
      return source_.Error(key + ".future_epochs", absl::StrCat("is at most ", kMaxFutureEpochs));
    }
    ABSL_ASSIGN_OR_RETURN(rule.keys_per_minute,
                          Rate(key + ".keys_per_minute", given.keys_per_minute()));
    ABSL_ASSIGN_OR_RETURN(rule.users,
                          Set(key + ".names", given.names(), ParseAddress<ParseCallerPattern>));
    if (rule.users.empty() && source_.LineOf(key + ".names") != 0) {
      return source_.Error(key + ".names", "is empty; leave it out for the caller's own address");
    }

    ABSL_ASSIGN_OR_RETURN(const Names callers,
                          Set(key + ".callers", given.callers(), ParseCallerPattern));
    ABSL_RETURN_IF_ERROR(CheckNoOperator(key + ".callers", callers));
    if (callers.empty()) return source_.Error(key, "a rule needs `callers`");
    if (rule.users.empty() && std::ranges::any_of(callers, IsUri)) {
      return source_.Error(key, "a URI has no address of its own, so this rule needs `names`");
    }
    for (const std::string& caller : callers) {
      policy_.rules_by_caller_.emplace(caller, policy_.rules_.size());
    }
    policy_.rules_.push_back(std::move(rule));
    return absl::OkStatus();
  }

  const v1::PolicyConfig& yaml_;
  const YamlSource& source_;
  Policy policy_;
};

absl::StatusOr<Policy> Policy::Parse(std::string_view yaml, const std::string& file) {
  v1::PolicyConfig values;
  ABSL_ASSIGN_OR_RETURN(const YamlSource source, YamlSource::Parse(yaml, file, values));
  ABSL_RETURN_IF_ERROR(source.CheckVersion(values.version()));
  return Parser(values, source).Parse();
}

absl::StatusOr<Policy> Policy::Load(const std::string& file) {
  if (file.empty()) return Default();
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(file, kMaxBytes));
  return Parse(text, file);
}

}  // namespace latte
