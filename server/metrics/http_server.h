// A read-only HTTP server for a few fixed paths. It answers one request on each connection.
#ifndef LATTE_SERVER_METRICS_HTTP_SERVER_H_
#define LATTE_SERVER_METRICS_HTTP_SERVER_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"

namespace latte::metrics {

struct Reply {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
};

// By path. Each is called on the server's threads, several at once.
using Pages = std::map<std::string, std::function<Reply()>>;

class HttpServer {
 public:
  // `address` is host:port. Unavailable if it cannot be bound.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const std::string& address, Pages pages);
  // Waits for the requests in progress.
  ~HttpServer();

 private:
  class Library;

  explicit HttpServer(std::unique_ptr<Library> library);

  const std::unique_ptr<Library> library_;
  std::jthread acceptor_;
};

}  // namespace latte::metrics

#endif  // LATTE_SERVER_METRICS_HTTP_SERVER_H_
