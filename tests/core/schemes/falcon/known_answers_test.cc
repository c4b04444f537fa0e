// The known answers of Falcon's round-3 submission.
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "core/schemes/falcon/sign.h"
#include "core/schemes/falcon/verify.h"
#include "tests/tools/falcon/response_file.h"
#include "tests/tools/falcon/signed_message.h"

namespace latte::falcon {
namespace {

class KnownAnswers : public testing::TestWithParam<const Parameters*> {
 protected:
  void SetUp() override {
    const char* shared = secure_getenv("LATTE_SHARED");
    ASSERT_NE(shared, nullptr) << "set LATTE_SHARED";
    std::ifstream file(absl::StrCat(shared, "/vectors/falcon/falcon", set_.degree(), "-KAT.rsp"));
    cases_ = ReadResponseFile(file);
    ASSERT_EQ(cases_.size(), 20);
  }

  const Parameters& set_ = *GetParam();
  std::vector<ResponseCase> cases_;
};

TEST_P(KnownAnswers, EachVerifiesAndFailsOnceAnyByteIsAltered) {
  for (size_t count = 0; count < cases_.size(); ++count) {
    SCOPED_TRACE(count);
    Bytes public_key = cases_[count].Hex("pk"), signed_message = cases_[count].Hex("sm");
    ASSERT_TRUE(OpensSignedMessage(public_key, signed_message));
    for (Bytes* altered : {&public_key, &signed_message}) {
      for (size_t i = 0; i < altered->size(); ++i) {
        (*altered)[i] ^= 1 << (i + count) % 8;
        ASSERT_FALSE(OpensSignedMessage(public_key, signed_message)) << "byte " << i;
        (*altered)[i] ^= 1 << (i + count) % 8;
      }
    }
  }
}

TEST_P(KnownAnswers, OneThatIsCutOrPaddedFails) {
  const Bytes public_key = cases_[0].Hex("pk");
  Bytes signed_message = cases_[0].Hex("sm");
  for (size_t size = 0; size < signed_message.size(); ++size) {
    ASSERT_FALSE(OpensSignedMessage(public_key, ByteView(signed_message).first(size))) << size;
  }
  signed_message.push_back(0);
  ++signed_message[1];
  EXPECT_FALSE(OpensSignedMessage(public_key, signed_message));
}

TEST_P(KnownAnswers, EachSecretKeyGivesItsPublicKeyAndSigns) {
  for (const ResponseCase& known : cases_) {
    const Bytes secret_key = known.Hex("sk"), public_key = known.Hex("pk"),
                message = known.Hex("msg");
    const std::unique_ptr<SigningKey> key = LoadKey(set_, secret_key);
    ASSERT_NE(key, nullptr);
    EXPECT_TRUE(std::ranges::equal(key->public_key(), public_key));
    EXPECT_TRUE(Verify(set_, public_key, message, key->Sign(message)));
    EXPECT_TRUE(
        std::ranges::equal(*EncodeSecretKey(set_, *DecodeSecretKey(set_, secret_key)), secret_key));
  }
}

INSTANTIATE_TEST_SUITE_P(BothSets, KnownAnswers, testing::Values(&kFalcon512, &kFalcon1024));

}  // namespace
}  // namespace latte::falcon
