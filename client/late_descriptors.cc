// Protobuf parses every message's descriptor as a program starts, which is a sixth of a short run
// of the plugin. A client needs none of them, and protobuf registers one by itself when it is first
// asked for. So the linker sends that function's calls here, and those made at start-up are
// dropped.

namespace latte {
namespace {

// Volatile, or the compiler would run NoteStart itself.
volatile bool has_started = false;

// Protobuf's own initialisers have an earlier priority.
[[gnu::constructor]] void NoteStart() { has_started = true; }

}  // namespace

void AddDescriptorsNow(const void* table) asm("__real_" LATTE_ADD_DESCRIPTORS);
void AddDescriptorsIfStarted(const void* table) asm("__wrap_" LATTE_ADD_DESCRIPTORS);

void AddDescriptorsIfStarted(const void* table) {
  if (has_started) AddDescriptorsNow(table);
}

}  // namespace latte
