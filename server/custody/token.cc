#include "server/custody/token.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/random.h"
#include "core/realm/files.h"
#include "core/realm/text.h"
#include "server/custody/aead.h"
#include "server/custody/cryptoki.h"

namespace latte::custody {
namespace {

using namespace cryptoki;

constexpr size_t kMaxPinFileBytes = 1024;
constexpr uint8_t kTrue = 1;
constexpr uint8_t kFalse = 0;

template <typename T>
Attribute Is(Word type, const T& value) {
  return {type, &value, sizeof value};
}

absl::Status Check(Word result, std::string_view function) {
  if (result == kOk) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat("the PKCS#11 module's ", function, " failed with 0x",
                                             absl::Hex(result), "; see the token's own log"));
}

// The first line, without a byte-order mark. Spaces count, since a PIN may have them.
absl::StatusOr<SecretBytes> ReadPin(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(SecretBytes pin, ReadSecretFile(path, kMaxPinFileBytes));
  if (AsText(pin).starts_with("\xef\xbb\xbf")) pin.erase(pin.begin(), pin.begin() + 3);
  pin.resize(std::min(pin.size(), AsText(pin).find_first_of("\r\n")));
  // Tokens lock after a few wrong PINs, so do not spend a try on one that cannot be right.
  if (pin.empty() || std::ranges::count(pin, 0) > 0) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " must have the token's PIN on its first line, saved as UTF-8"));
  }
  return pin;
}

class Session {
 public:
  explicit Session(const Token& token) : token_(token), lock_(ModuleMutex()) {}
  ~Session() {
    if (session_) module_->close_session(*session_);  // Closing the last one logs out.
    if (initialized_) module_->finalize(nullptr);
  }

  // A write-protected token refuses kReadWriteSession.
  absl::Status Start(Word flags) {
    ABSL_RETURN_IF_ERROR(LoadModule());
    ABSL_ASSIGN_OR_RETURN(const Word slot, FindSlot());
    Word session = 0;
    ABSL_RETURN_IF_ERROR(
        Check(module_->open_session(slot, kSerialSession | flags, nullptr, nullptr, &session),
              "C_OpenSession"));
    session_ = session;
    return LogIn();
  }

  absl::StatusOr<std::optional<Word>> FindKey() {
    const std::array wanted = {Is(kClass, kSecretKeyClass), Is(kKeyType, kAesKeyType), Label()};
    ABSL_RETURN_IF_ERROR(Check(module_->find_objects_init(*session_, wanted.data(), wanted.size()),
                               "C_FindObjectsInit"));
    std::array<Word, 2> keys{};
    Word count = 0;
    const Word result = module_->find_objects(*session_, keys.data(), keys.size(), &count);
    module_->find_objects_final(*session_);
    ABSL_RETURN_IF_ERROR(Check(result, "C_FindObjects"));
    if (count == 0) return std::nullopt;
    if (count > 1) return KeyError("is the label of several keys; give one a label of its own");
    ABSL_RETURN_IF_ERROR(CheckNotExtractable(keys[0]));
    return keys[0];
  }

  absl::StatusOr<Word> GenerateKey() {
    static constexpr Word kLength = kKeyBytes;
    const std::array attributes = {Label(),
                                   Is(kValueLength, kLength),
                                   Is(kOnToken, kTrue),
                                   Is(kPrivate, kTrue),
                                   Is(kSensitive, kTrue),
                                   Is(kExtractable, kFalse),
                                   Is(kEncrypt, kTrue),
                                   Is(kDecrypt, kTrue),
                                   Is(kWrap, kFalse),
                                   Is(kUnwrap, kFalse)};
    Mechanism mechanism{kAesKeyGen, nullptr, 0};
    Word key = 0;
    ABSL_RETURN_IF_ERROR(Check(
        module_->generate_key(*session_, &mechanism, attributes.data(), attributes.size(), &key),
        "C_GenerateKey"));
    return key;
  }

  enum Direction { kEncrypting, kDecrypting };

  // Some tokens choose the nonce themselves when encrypting, and write it over ours.
  absl::StatusOr<SecretBytes> RunGcm(Direction direction, Word key, std::span<uint8_t> nonce,
                                     ByteView associated, ByteView input) {
    GcmParameters parameters{nonce.data(),      nonce.size(),      8 * nonce.size(),
                             associated.data(), associated.size(), 8 * kTagBytes};
    Mechanism mechanism{kAesGcm, &parameters, sizeof parameters};
    const bool encrypting = direction == kEncrypting;
    const auto start = encrypting ? module_->encrypt_init : module_->decrypt_init;
    const auto run = encrypting ? module_->encrypt : module_->decrypt;
    ABSL_RETURN_IF_ERROR(Check(start(*session_, &mechanism, key), "AES-GCM"));
    SecretBytes output(input.size() + kTagBytes);
    Word size = output.size();
    const Word result = run(*session_, input.data(), input.size(), output.data(), &size);
    // Tokens do not agree on the code for a wrong tag.
    if (result != kOk && !encrypting && std::ranges::count(kOutages, result) == 0) {
      return KeyError(absl::StrCat("does not open the sealing key (0x", absl::Hex(result),
                                   "); use the token and key that sealed it"));
    }
    ABSL_RETURN_IF_ERROR(Check(result, "AES-GCM"));
    output.resize(std::min(size, output.size()));
    return output;
  }

  absl::Status KeyError(std::string_view problem) const {
    return absl::InvalidArgumentError(absl::StrCat("key ", Quoted(token_.key_label), " on token ",
                                                   Quoted(token_.token_label), " ", problem));
  }

 private:
  // Initialising and finalising a module affect the whole process.
  static std::mutex& ModuleMutex() {
    static std::mutex mutex;
    return mutex;
  }

  Attribute Label() const { return {kLabel, token_.key_label.data(), token_.key_label.size()}; }

  absl::Status LoadModule() {
    // Never unloaded: modules leave threads and exit handlers behind.
    void* const library = dlopen(token_.module.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const symbol = library != nullptr ? dlsym(library, "C_GetFunctionList") : nullptr;
    if (symbol == nullptr) {
      return absl::InvalidArgumentError(
          absl::StrCat("custody.pkcs11.module is not a PKCS#11 module that loads: ", dlerror()));
    }
    ABSL_RETURN_IF_ERROR(
        Check(reinterpret_cast<Word (*)(Functions**)>(symbol)(&module_), "C_GetFunctionList"));
    InitializeArguments arguments{{}, kSystemLocksAllowed, nullptr};
    const Word result = module_->initialize(&arguments);
    initialized_ = result == kOk;
    return Check(result == kAlreadyInitialized ? kOk : result, "C_Initialize");
  }

  absl::StatusOr<Word> FindSlot() {
    Word count = 0;
    ABSL_RETURN_IF_ERROR(Check(module_->get_slot_list(kTrue, nullptr, &count), "C_GetSlotList"));
    std::vector<Word> slots(count + 1);
    count = slots.size();
    ABSL_RETURN_IF_ERROR(
        Check(module_->get_slot_list(kTrue, slots.data(), &count), "C_GetSlotList"));
    slots.resize(count);
    std::vector<std::string> others;
    for (const Word slot : slots) {
      TokenInfo info{};
      if (module_->get_token_info(slot, &info) != kOk) continue;
      const auto label = absl::StripTrailingAsciiWhitespace({info.label, sizeof info.label});
      if (label.empty()) continue;
      if (label != token_.token_label) {
        others.push_back(Quoted(label));
        continue;
      }
      if ((info.flags & kFinalPinTry) == 0) return slot;
      // A server that is restarted with a stale PIN must not lock out all the others.
      return absl::PermissionDeniedError(
          "one more wrong PIN would lock the token; check the PIN file, and log in once with the "
          "token's own tool");
    }
    return absl::UnavailableError(
        absl::StrCat("no PKCS#11 token has the label ", Quoted(token_.token_label),
                     "; present are: ", others.empty() ? "none" : absl::StrJoin(others, ", ")));
  }

  absl::Status LogIn() {
    ABSL_ASSIGN_OR_RETURN(const SecretBytes pin, ReadPin(token_.pin_file));
    const Word result = module_->login(*session_, kUser, pin.data(), pin.size());
    if (result == kPinIncorrect || result == kPinLengthOutOfRange) {
      return absl::PermissionDeniedError(absl::StrCat(
          "the token refused the PIN in ", token_.pin_file, "; more wrong tries may lock it"));
    }
    if (result == kPinLocked) {
      return absl::PermissionDeniedError("the token's PIN is locked; ask its security officer");
    }
    return Check(result == kAlreadyLoggedIn ? kOk : result, "C_Login");
  }

  absl::Status CheckNotExtractable(Word key) {
    uint8_t sensitive = kFalse;
    uint8_t extractable = kTrue;
    std::array attributes = {Is(kSensitive, sensitive), Is(kExtractable, extractable)};
    ABSL_RETURN_IF_ERROR(
        Check(module_->get_attribute_value(*session_, key, attributes.data(), attributes.size()),
              "C_GetAttributeValue"));
    if (sensitive != kFalse && extractable == kFalse) return absl::OkStatus();
    return KeyError(
        "can be extracted; choose an unused label, and latte-pkg makes one that cannot");
  }

  const Token& token_;
  const std::scoped_lock<std::mutex> lock_;
  Functions* module_ = nullptr;
  bool initialized_ = false;
  std::optional<Word> session_;
};

}  // namespace

absl::StatusOr<Bytes> SealOnToken(const Token& token, ByteView associated, ByteView plaintext) {
  Session session(token);
  ABSL_RETURN_IF_ERROR(session.Start(kReadWriteSession));
  ABSL_ASSIGN_OR_RETURN(std::optional<Word> key, session.FindKey());
  if (!key) {
    ABSL_ASSIGN_OR_RETURN(key, session.GenerateKey());
  }
  Bytes sealed(kNonceBytes);
  SystemRandom(sealed);
  ABSL_ASSIGN_OR_RETURN(const SecretBytes ciphertext,
                        session.RunGcm(Session::kEncrypting, *key, sealed, associated, plaintext));
  sealed.insert(sealed.end(), ciphertext.begin(), ciphertext.end());
  return sealed;
}

absl::StatusOr<SecretBytes> OpenOnToken(const Token& token, ByteView associated, ByteView sealed) {
  if (sealed.size() < kNonceBytes) return absl::DataLossError("the sealing key's record is cut");
  Session session(token);
  ABSL_RETURN_IF_ERROR(session.Start(/*flags=*/0));
  ABSL_ASSIGN_OR_RETURN(const std::optional<Word> key, session.FindKey());
  if (!key) return session.KeyError("does not exist; check custody.pkcs11.key_label");
  Bytes nonce(sealed.begin(), sealed.begin() + kNonceBytes);
  return session.RunGcm(Session::kDecrypting, *key, nonce, associated, sealed.subspan(kNonceBytes));
}

}  // namespace latte::custody
