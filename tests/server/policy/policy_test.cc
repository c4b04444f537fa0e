#include "server/policy/policy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "core/realm/signing.h"
#include "core/schemes/latte/issuer.h"
#include "tests/core/schemes/signature/fresh_signer.h"

namespace latte {
namespace {

using ::testing::HasSubstr;
using Code = absl::StatusCode;

constexpr uint64_t kEpoch = 3000;

// eng alone has a.org, and shares shared.org with the root.
const Realm& TheRealm() {
  static const Realm realm = [] {
    const RealmContents contents = {.name = "test",
                                    .public_key = KeyGen(DefaultParameterSet()).public_key,
                                    .managers = {{.mail_domains = {"shared.org"}},
                                                 {.department = "eng",
                                                  .generation = 1,
                                                  .mail_domains = {"a.org", "shared.org"}}},
                                    .issued_at = absl::FromUnixSeconds(1),
                                    .expires_at = absl::FromUnixSeconds(2)};
    return SignRealm(contents, FreshSigner()).value();
  }();
  return realm;
}

Policy Parse(std::string_view yaml) { return Policy::Parse(yaml, "policy.yaml").value(); }

absl::StatusOr<Permit> Ask(const Policy& policy, const std::vector<std::string>& sans,
                           const std::string& user, uint64_t epoch = kEpoch,
                           absl::Duration into_epoch = absl::Hours(1)) {
  const absl::Time now = TheRealm().epochs().Start(kEpoch) + into_epoch;
  return policy.Decide(sans, {{"eng", user}, epoch}, TheRealm(), now);
}

TEST(Policy, DeniesWhatNoRuleGives) {
  EXPECT_EQ(Ask(Parse("version: 1"), {"al@a.org"}, "al@a.org").status().code(),
            Code::kPermissionDenied);
  EXPECT_TRUE(Ask(Policy::Default(), {"al@a.org"}, "al@a.org").ok());
  EXPECT_FALSE(Ask(Policy::Default(), {"al@a.org"}, "bo@a.org").ok());
  EXPECT_FALSE(Ask(Policy::Default(), {}, "al@a.org").ok());
}

TEST(Policy, WildcardsStopAtTheirBoundaries) {
  const Policy policy = Parse("rules: [{callers: ['*@a.org', 'spiffe://a/ns/*'], names: x@a.org}]");
  for (const char* san : {"al@a.org", "spiffe://a/ns/mail", "spiffe://a/ns/mail/deeper"}) {
    EXPECT_TRUE(Ask(policy, {san}, "x@a.org").ok()) << san;
  }
  for (const char* san : {"al@sub.a.org", "al@aa.org", "al@a.org.evil", "spiffe://a/ns",
                          "spiffe://a/nsx/mail", "spiffe://A/ns/mail", "mailto:al@a.org"}) {
    EXPECT_FALSE(Ask(policy, {san}, "x@a.org").ok()) << san;
  }
  EXPECT_FALSE(Ask(Parse("rules: [{callers: '*', names: x@a.org}]"), {"a:b"}, "x@a.org").ok());
}

TEST(Policy, TheMostSpecificRuleThatPermitsSetsTheRate) {
  const Policy policy = Parse(R"(keys_per_minute: 10
rules:
  - callers: ["*"]
  - callers: [Al@A.org]
    past_epochs: 0
    keys_per_minute: 99
)");
  const Permit current = Ask(policy, {"al@a.org"}, "al@a.org").value();
  EXPECT_EQ(current.grounds, "the rule at line 4");
  EXPECT_EQ(current.keys_per_minute, 99);
  EXPECT_EQ(Ask(policy, {"al@a.org"}, "al@a.org", kEpoch - 1)->keys_per_minute, 10);
}

TEST(Policy, OneSanCannotLendItsEpochsToAnother) {
  const Policy policy =
      Parse("rules: [{callers: al@a.org}, {callers: bo@a.org, future_epochs: 5}]");
  const std::vector<std::string> both = {"al@a.org", "bo@a.org"};
  EXPECT_EQ(Ask(policy, both, "bo@a.org", kEpoch + 5)->san, "bo@a.org");
  EXPECT_EQ(Ask(policy, both, "bo@a.org", kEpoch + 6).status().code(), Code::kOutOfRange);
  EXPECT_EQ(Ask(policy, both, "al@a.org", kEpoch + 1).status().code(), Code::kOutOfRange);
}

TEST(Policy, ClockSkewCountsAtBothEndsOfAnEpoch) {
  const Policy policy = Parse("rules: [{callers: '*', past_epochs: 0}]");
  const auto code = [&](uint64_t epoch, int minutes) {
    return Ask(policy, {"al@a.org"}, "al@a.org", epoch, absl::Minutes(minutes)).status().code();
  };
  EXPECT_EQ(code(kEpoch, -6), Code::kOutOfRange);
  EXPECT_EQ(code(kEpoch, -4), Code::kOk);
  EXPECT_EQ(code(kEpoch - 1, 4), Code::kOk);
  EXPECT_EQ(code(kEpoch - 1, 6), Code::kPermissionDenied);
}

TEST(Policy, TheLargestPastLimitDoesNotWrap) {
  EXPECT_TRUE(
      Ask(Parse("rules: [{callers: '*', past_epochs: 4294967295}]"), {"a@a.org"}, "a@a.org", 1)
          .ok());
}

TEST(Policy, NoRuleReachesOutsideTheDomainsOrMembers) {
  const Policy policy = Parse("members: [al@shared.org, al@b.org]\nrules: [{callers: '*'}]");
  EXPECT_TRUE(Ask(policy, {"al@shared.org"}, "al@shared.org").ok());
  EXPECT_FALSE(Ask(policy, {"bo@shared.org"}, "bo@shared.org").ok());
  EXPECT_FALSE(Ask(policy, {"al@b.org"}, "al@b.org").ok());
}

TEST(Policy, ASanIsNeverRepaired) {
  EXPECT_EQ(UsableMailSan("Al@A.org"), "al@a.org");
  for (const char* san : {" al@a.org", "al@a.org\r", "al", "al@b@a.org", "x:al@a.org", "é@a.org"}) {
    EXPECT_EQ(UsableMailSan(san), std::nullopt) << san;
  }
  for (const char* san : {"al@a.org", "spiffe://a/b ", ""}) {
    EXPECT_EQ(UsableUriSan(san), std::nullopt) << san;
  }
}

TEST(Policy, EachMistakeIsNamedWithItsLine) {
  const std::pair<std::string_view, std::string_view> mistakes[] = {
      {"operators: ['*@a.org']", "operators[0]: takes no wildcard"},
      {"recovery: op@a.org\noperators: Op@a.org", "op@a.org is an operator"},
      {"rules: [{callers: op@a.org}]\noperators: op@a.org", "op@a.org is an operator"},
      {"rules: [{callers: 'al*@a.org'}]", "a wildcard is"},
      {"rules: [{callers: *@a.org}]", "quote a value that starts with *"},
      {"rules: [{callers: 'spiffe://a/b'}]", "needs `names`"},
      {"rules: [{names: al@a.org}]", "needs `callers`"},
      {"rules: [{callers: '*', names: []}]", "names: is empty"},
      {"rules: [{callers: '*', names: eng/al@a.org}]", "without a department"},
      {"rules: [{callers: '*', past_epochs: }]", "has no value"},
      {"rules: [{callers: '*', future_epochs: 1001}]", "at most 1000"},
      {"members: [al@straße.de]", "U+00DF"},
      {"members: al@a.org, bo@a.org", "','"},
      {"```yaml", "Markdown fence"},
      {"rules: ['callers:\u00a0al@a.org']", "no-break space"},
      {"{rules: []},", "a stray comma"},
      {"keys_per_minute: 0", "at least 1"},
  };
  for (const auto& [yaml, message] : mistakes) {
    const absl::Status status = Policy::Parse(absl::StrCat("#\n", yaml), "policy.yaml").status();
    EXPECT_EQ(status.code(), Code::kInvalidArgument) << yaml;
    EXPECT_THAT(status.message(), HasSubstr("policy.yaml:2: "));
    EXPECT_THAT(status.message(), HasSubstr(message));
  }
}

TEST(Policy, ANoBreakSpaceIsNamed) {
  EXPECT_THAT(Policy::Parse("version:\u00a01\nrules: []", "").status().message(),
              HasSubstr("no-break space"));
}

TEST(Policy, AliasesCannotExpandWithoutBound) {
  std::string yaml = "rules: [&rule {callers: [";
  for (int i = 0; i < 1000; ++i) absl::StrAppend(&yaml, "a@a.org, ");
  yaml += "]}";
  for (int i = 0; i < 100'000; ++i) yaml += ", *rule";
  EXPECT_THAT(Policy::Parse(yaml + "]", "").status().message(),
              HasSubstr("more than 250000 values"));
}

}  // namespace
}  // namespace latte
