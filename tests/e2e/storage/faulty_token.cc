// A PKCS#11 module that is SoftHSM, but for the one fault of real tokens that $TOKEN_FAULT names.
#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

#include "server/custody/cryptoki.h"

namespace {

using namespace latte::custody::cryptoki;

constexpr Word kDeviceRemoved = 0x32;
constexpr Word kWriteProtected = 0xe2;

Functions* soft_hsm = nullptr;
Functions faulty;

Word OnItsLastTry(Word slot, TokenInfo* info) {
  const Word result = soft_hsm->get_token_info(slot, info);
  info->flags |= kFinalPinTry;
  return result;
}

Word PulledOut(Word, const uint8_t*, Word, uint8_t*, Word*) { return kDeviceRemoved; }

Word OnlyToRead(Word slot, Word flags, void* context, void* notify, Word* session) {
  if ((flags & kReadWriteSession) != 0) return kWriteProtected;
  return soft_hsm->open_session(slot, flags, context, notify, session);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" Word C_GetFunctionList(Functions** functions) {
  void* const library = dlopen(secure_getenv("TOKEN_MODULE"), RTLD_NOW);
  const Word result =
      reinterpret_cast<Word (*)(Functions**)>(dlsym(library, "C_GetFunctionList"))(&soft_hsm);
  faulty = *soft_hsm;
  const std::string_view fault = secure_getenv("TOKEN_FAULT");
  if (fault == "last-try") faulty.get_token_info = OnItsLastTry;
  if (fault == "removed") faulty.decrypt = PulledOut;
  if (fault == "read-only") faulty.open_session = OnlyToRead;
  *functions = &faulty;
  return result;
}
