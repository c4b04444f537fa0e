#include "core/base/secret.h"

#include <openssl/mem.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <new>

namespace latte {
namespace {

constexpr std::align_val_t kCacheLine{64};
std::atomic<size_t> unlocked_bytes{0};

}  // namespace

void Wipe(void* data, size_t size) { OPENSSL_cleanse(data, size); }

[[gnu::noinline]] void WipeStack() {
  uint8_t stack[32 * 1024];
  Wipe(stack, sizeof stack);
}

size_t UnlockedSecretBytes() { return unlocked_bytes.load(); }

namespace internal {

void* HeapBlocks::Acquire(size_t size) { return ::operator new(size, kCacheLine); }

void HeapBlocks::Release(void* block, size_t /*size*/) { ::operator delete(block, kCacheLine); }

void* LockedPages::Acquire(size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, size, MADV_DONTDUMP);
  // Under a sanitizer, the C library's mlock does nothing and reports success.
  if (syscall(SYS_mlock, pages, size) != 0) unlocked_bytes += size;
  return pages;
}

void LockedPages::Release(void* block, size_t size) { munmap(block, size); }

}  // namespace internal
}  // namespace latte
