// latte._native: the SDK, one call for one, without the GIL. The Python files beside it add the
// types, defaults and documentation. Descriptions cross as tuples, in their dataclass's order.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "client/python/bridge.h"
#include "client/sdk/quiet.h"
#include "core/base/secret.h"
#include "core/realm/program.h"
#include "latte/client.h"

namespace latte::python {
namespace {

using Names = std::vector<std::string>;
using Number = std::optional<uint64_t>;
using RequestTuple = std::tuple<std::string, Number, Number, std::string>;

// Paths come as bytes, since they need not be UTF-8.
std::string PathOf(const nb::bytes& path) { return {path.c_str(), path.size()}; }

nb::object ToPython(std::string data) {
  nb::bytes bytes(data.data(), data.size());
  Wipe(data.data(), data.size());
  return bytes;
}

nb::object ToPython(const KeyInfo& key) {
  return nb::make_tuple(key.realm, key.name, key.generation, key.epoch);
}

nb::object ToPython(const UserKey& key) {
  return nb::make_tuple(ToPython(key.info), key.stored,
                        nb::bytes(key.secret->data(), key.secret->size()));
}

nb::object ToPython(const absl::StatusOr<UserKey>& key) {
  return key.ok() ? ToPython(*key) : ToException(key.status());
}

nb::object ToPython(const CallerInfo& caller) {
  return nb::make_tuple(caller.department, caller.sans, caller.roles, caller.names);
}

nb::object ToPython(const ManagerInfo& manager) {
  return nb::make_tuple(manager.department, manager.generation, manager.addresses,
                        manager.mail_domains);
}

template <typename T>
nb::object ToPython(const std::vector<T>& items) {
  nb::list list;
  for (const T& item : items) list.append(ToPython(item));
  return list;
}

nb::object ToPython(const RealmInfo& realm) {
  return nb::make_tuple(realm.name, realm.fingerprint, realm.parameter_set, realm.signature_scheme,
                        realm.serial, realm.epoch_length.count(),
                        realm.expires_at.time_since_epoch().count(), ToPython(realm.managers));
}

nb::object ToPython(Sender sender) { return nb::cast(std::move(sender)); }
nb::object ToPython(Client client) { return nb::cast(std::move(client)); }

// `work` returns a StatusOr.
template <typename Work>
nb::object Run(const Work& work) {
  return ToPython(ValueOrRaise(WithoutGil(work)));
}

KeyRequest ToRequest(const RequestTuple& request) {
  return std::make_from_tuple<KeyRequest>(request);
}

ClientOptions ToOptions(const nb::bytes& profile, int64_t timeout_ms, bool store_keys) {
  return {PathOf(profile), std::chrono::milliseconds(timeout_ms), store_keys, Warn};
}

nb::object InspectFile(nb::handle source) {
  Files files(source, {});
  const absl::StatusOr<FileInfo> info = WithoutGil([&] { return Inspect(files); });
  files.Finish(info.status());
  return nb::make_tuple(info->armored, ToPython(info->recipients), info->other_stanzas);
}

void BindSender(nb::module_& module) {
  nb::class_<Sender> sender(module, "Sender");
  sender.def_static("from_realm_file", [](const nb::bytes& path) {
    return Run([file = PathOf(path)] { return Sender::FromRealmFile(file); });
  });
  sender.def_static("from_realm_pem", [](nb::handle pem) {
    const Buffer buffer(pem);
    return Run([&] { return Sender::FromRealmPem(buffer.text()); });
  });
  sender.def_static("from_profile", [](const nb::bytes& path) {
    return Run([folder = PathOf(path)] { return Sender::FromProfile(folder); });
  });
  sender.def("realm", [](const Sender& self) { return ToPython(self.realm()); });
  sender.def("resolve", [](const Sender& self, const std::string& name) {
    return ValueOrRaise(self.Resolve(name));
  });
  sender.def(
      "encrypt",
      [](const Sender& self, const Names& names, nb::handle data, bool armor, Number epoch) {
        const Buffer buffer(data);
        return Run([&] { return self.Encrypt(names, buffer.text(), {armor, epoch}); });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  sender.def(
      "encrypt_file",
      [](const Sender& self, const Names& names, nb::handle source, nb::handle sink, bool armor,
         Number epoch) {
        Files files(source, sink);
        files.Finish(WithoutGil([&] { return self.Encrypt(names, files, files, {armor, epoch}); }));
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

void BindProfile(nb::class_<Client>& client) {
  client.def_static("open", [](const nb::bytes& profile, int64_t timeout_ms, bool store_keys) {
    return Run(
        [options = ToOptions(profile, timeout_ms, store_keys)] { return Client::Open(options); });
  });
  client.def_static("bootstrap",
                    [](const std::string& server, const std::string& fingerprint,
                       const nb::bytes& ca, const nb::bytes& certificate, const nb::bytes& key,
                       const nb::bytes& profile, int64_t timeout_ms) {
                      const BootstrapOptions bootstrap = {server, fingerprint, PathOf(ca),
                                                          PathOf(certificate), PathOf(key)};
                      const ClientOptions options = ToOptions(profile, timeout_ms, true);
                      Run([&] { return Client::Bootstrap(bootstrap, options); });
                    });
  client.def("whoami", [](const Client& self) { return Run([&] { return self.WhoAmI(); }); });
  client.def("sender",
             [](const Client& self) { return WithoutGil([&] { return self.sender(); }); });
  client.def("refresh_realm",
             [](const Client& self) { return Run([&] { return self.RefreshRealm(); }); });
  client.def("install_realm", [](const Client& self, nb::handle pem) {
    const Buffer buffer(pem);
    return Run([&] { return self.InstallRealm(buffer.text()); });
  });
}

void BindKeys(nb::class_<Client>& client) {
  client.def("decrypt", [](const Client& self, nb::handle data, const std::string& name,
                           const std::string& reason) {
    const Buffer buffer(data);
    return Run([&] { return self.Decrypt(buffer.text(), {name, reason}); });
  });
  client.def("decrypt_file", [](const Client& self, nb::handle source, nb::handle sink,
                                const std::string& name, const std::string& reason) {
    Files files(source, sink);
    files.Finish(WithoutGil([&] { return self.Decrypt(files, files, {name, reason}); }));
  });
  client.def("extract", [](const Client& self, const RequestTuple& request) {
    return Run([&] { return self.Extract(ToRequest(request)); });
  });
  client.def("extract_batch", [](const Client& self, const std::vector<RequestTuple>& tuples) {
    std::vector<KeyRequest> requests(tuples.size());
    std::ranges::transform(tuples, requests.begin(), ToRequest);
    return Run([&] { return self.ExtractBatch(requests); });
  });
  client.def("list_keys", [](const Client& self) { return Run([&] { return self.ListKeys(); }); });
  using KeyTuple = std::tuple<std::string, std::string, uint64_t, uint64_t>;
  client.def("remove_keys", [](const Client& self, std::vector<KeyTuple> doomed) {
    std::ranges::sort(doomed);
    const auto listed = [&](const KeyInfo& key) {
      return std::ranges::binary_search(doomed,
                                        KeyTuple(key.realm, key.name, key.generation, key.epoch));
    };
    return Run([&] { return self.PruneKeys(listed); });
  });
}

}  // namespace
}  // namespace latte::python

NB_MODULE(_native, module) {
  latte::QuietLibraries();
  // Objects that a daemon thread or a cycle still holds at exit are no concern of the user's.
  nanobind::set_leak_warnings(false);
  module.attr("VERSION") = std::string(latte::kVersion);
  module.def("inspect", latte::python::InspectFile);
  latte::python::BindSender(module);
  nanobind::class_<latte::Client> client(module, "Client");
  latte::python::BindProfile(client);
  latte::python::BindKeys(client);
}
