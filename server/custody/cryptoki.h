// The few parts of the PKCS#11 2.40 binary interface that token.cc uses, as Unix lays them out.
#ifndef LATTE_SERVER_CUSTODY_CRYPTOKI_H_
#define LATTE_SERVER_CUSTODY_CRYPTOKI_H_

#include <cstddef>
#include <cstdint>

namespace latte::custody::cryptoki {

using Word = unsigned long;  // CK_ULONG: also results, handles, slots and flags.

// CKR_*
inline constexpr Word kOk = 0;
inline constexpr Word kPinIncorrect = 0xa0;
inline constexpr Word kPinLengthOutOfRange = 0xa2;
inline constexpr Word kPinLocked = 0xa4;
inline constexpr Word kAlreadyLoggedIn = 0x100;
inline constexpr Word kAlreadyInitialized = 0x191;
// HOST_MEMORY, DEVICE_MEMORY, DEVICE_REMOVED, SESSION_CLOSED and SESSION_HANDLE_INVALID.
inline constexpr Word kOutages[] = {0x2, 0x31, 0x32, 0xb0, 0xb3};

// CKA_*
inline constexpr Word kClass = 0x0;
inline constexpr Word kOnToken = 0x1;
inline constexpr Word kPrivate = 0x2;
inline constexpr Word kLabel = 0x3;
inline constexpr Word kKeyType = 0x100;
inline constexpr Word kSensitive = 0x103;
inline constexpr Word kEncrypt = 0x104;
inline constexpr Word kDecrypt = 0x105;
inline constexpr Word kWrap = 0x106;
inline constexpr Word kUnwrap = 0x107;
inline constexpr Word kValueLength = 0x161;
inline constexpr Word kExtractable = 0x162;

inline constexpr Word kSecretKeyClass = 0x4;      // CKO_SECRET_KEY
inline constexpr Word kAesKeyType = 0x1f;         // CKK_AES
inline constexpr Word kAesKeyGen = 0x1080;        // CKM_AES_KEY_GEN
inline constexpr Word kAesGcm = 0x1087;           // CKM_AES_GCM
inline constexpr Word kUser = 1;                  // CKU_USER
inline constexpr Word kReadWriteSession = 0x2;    // CKF_RW_SESSION
inline constexpr Word kSerialSession = 0x4;       // CKF_SERIAL_SESSION
inline constexpr Word kSystemLocksAllowed = 0x2;  // CKF_OS_LOCKING_OK
inline constexpr Word kFinalPinTry = 0x20000;     // CKF_USER_PIN_FINAL_TRY

struct InitializeArguments {
  void* mutex_functions[4];
  Word flags;
  void* reserved;
};

struct TokenInfo {
  char label[32];  // Padded with spaces.
  char maker_model_and_serial[64];
  Word flags;
  Word counts[10];
  char versions_and_time[20];
};

struct Attribute {
  Word type;
  const void* value;
  Word size;
};

struct Mechanism {
  Word type;
  void* parameters;
  Word size;
};

struct GcmParameters {
  uint8_t* iv;
  Word iv_bytes;
  Word iv_bits;
  const uint8_t* associated;
  Word associated_bytes;
  Word tag_bits;
};

// The start of CK_FUNCTION_LIST. The arrays stand for functions that we never call.
struct Functions {
  using Start = Word (*)(Word session, Mechanism*, Word key);
  using Run = Word (*)(Word session, const uint8_t* in, Word in_size, uint8_t* out, Word* out_size);

  uint8_t version[2];
  Word (*initialize)(InitializeArguments*);
  Word (*finalize)(void*);
  void* unused_2_to_3[2];
  Word (*get_slot_list)(uint8_t with_token, Word* slots, Word* count);
  void* unused_5;
  Word (*get_token_info)(Word slot, TokenInfo*);
  void* unused_7_to_11[5];
  Word (*open_session)(Word slot, Word flags, void* context, void* notify, Word* session);
  Word (*close_session)(Word session);
  void* unused_14_to_17[4];
  Word (*login)(Word session, Word user, const uint8_t* pin, Word pin_size);
  void* unused_19_to_23[5];
  Word (*get_attribute_value)(Word session, Word object, Attribute*, Word count);
  void* unused_25;
  Word (*find_objects_init)(Word session, const Attribute*, Word count);
  Word (*find_objects)(Word session, Word* objects, Word most, Word* count);
  Word (*find_objects_final)(Word session);
  Start encrypt_init;
  Run encrypt;
  void* unused_31_to_32[2];
  Start decrypt_init;
  Run decrypt;
  void* unused_35_to_57[23];
  Word (*generate_key)(Word session, Mechanism*, const Attribute*, Word count, Word* key);
};
static_assert(offsetof(Functions, generate_key) == (1 + 58) * sizeof(void*));

}  // namespace latte::custody::cryptoki

#endif  // LATTE_SERVER_CUSTODY_CRYPTOKI_H_
