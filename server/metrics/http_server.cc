#include "server/metrics/http_server.h"

#include <httplib.h>

#include <chrono>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace latte::metrics {
namespace {

// All start at once. The library's growing pool adds none during a burst, so that a probe could
// wait behind two stalled clients.
constexpr size_t kThreads = 16;
constexpr size_t kMostWaiting = 64;
constexpr std::chrono::milliseconds kAcceptPause{50};
constexpr time_t kRequestSeconds = 5;
constexpr size_t kMostBodyBytes = 1024;

Reply Answer(const Pages& pages, const httplib::Request& request) {
  if (request.method != "GET" && request.method != "HEAD") {
    return {.status = 405, .body = "this port is read-only\n"};
  }
  const auto page = pages.find(request.path);
  if (page != pages.end()) return page->second();
  Reply missing = {.status = 404, .body = "not found; try one of:"};
  for (const auto& [path, unused] : pages) absl::StrAppend(&missing.body, " ", path);
  missing.body += "\n";
  return missing;
}

}  // namespace

class HttpServer::Library final : public httplib::Server {
 public:
  explicit Library(Pages pages) {
    // The default, SO_REUSEPORT, would let a second server take half of the scrapes.
    set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    });
    set_payload_max_length(kMostBodyBytes);
    set_default_headers({
        {"Allow", "GET, HEAD"},
        {"Cache-Control", "no-store"},
        {"Content-Security-Policy",
         "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"},
        {"X-Content-Type-Options", "nosniff"},
    });
    set_pre_routing_handler(
        [pages = std::move(pages)](const httplib::Request& request, httplib::Response& response) {
          Reply reply = Answer(pages, request);
          response.status = reply.status;
          response.set_content(std::move(reply.body), reply.content_type);
          return HandlerResponse::Handled;
        });
  }

  ~Library() override {
    if (svr_sock_ != INVALID_SOCKET) close(svr_sock_);
  }

  // The library's own loop ends for good after a passing error, such as a full table of files.
  void AcceptUntil(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { shutdown(svr_sock_, SHUT_RDWR); });
    httplib::ThreadPool pool(kThreads, kThreads, kMostWaiting);
    while (!stop.stop_requested()) {
      const int socket = accept4(svr_sock_, nullptr, nullptr, SOCK_CLOEXEC);
      if (socket >= 0) {
        httplib::detail::set_socket_opt_time(socket, SOL_SOCKET, SO_SNDTIMEO, kRequestSeconds, 0);
        if (!pool.enqueue([this, socket, stop] { AnswerAndClose(socket, stop); })) close(socket);
      } else if (!stop.stop_requested()) {
        std::this_thread::sleep_for(kAcceptPause);
      }
    }
    pool.shutdown();
  }

 private:
  // The library itself limits only each read, so a client that drips its request could hold a
  // thread, and the end of the process, for hours.
  void AnswerAndClose(int socket, const std::stop_token& stop) {
    httplib::detail::SocketStream stream(socket, kRequestSeconds, 0, kRequestSeconds, 0,
                                         kRequestSeconds * 1000, std::chrono::steady_clock::now());
    bool closed = false;
    if (!stop.stop_requested())
      process_request(stream, "", 0, "", 0, /*close_connection=*/true, closed, {});
    close(socket);
  }
};

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const std::string& address,
                                                              Pages pages) {
  const std::string_view whole = address;
  const size_t colon = whole.rfind(':');
  const std::string host(absl::StripSuffix(absl::StripPrefix(whole.substr(0, colon), "["), "]"));
  int port = 0;
  auto library = std::make_unique<Library>(std::move(pages));
  if (!absl::SimpleAtoi(whole.substr(colon + 1), &port) || !library->bind_to_port(host, port)) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen for metrics on ", address, "; is the port in use?"));
  }
  return std::unique_ptr<HttpServer>(new HttpServer(std::move(library)));
}

HttpServer::HttpServer(std::unique_ptr<Library> library)
    : library_(std::move(library)),
      acceptor_([this](const std::stop_token& stop) { library_->AcceptUntil(stop); }) {}

HttpServer::~HttpServer() = default;

}  // namespace latte::metrics
