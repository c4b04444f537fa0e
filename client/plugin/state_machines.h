#ifndef LATTE_CLIENT_PLUGIN_STATE_MACHINES_H_
#define LATTE_CLIENT_PLUGIN_STATE_MACHINES_H_

#include "absl/status/status.h"
#include "client/plugin/conversation.h"

namespace latte::plugin {

// Each runs to the end of the conversation. What the client can be told of is not an error here.
absl::Status RunRecipientV1(Conversation& age);
absl::Status RunIdentityV1(Conversation& age);

}  // namespace latte::plugin

#endif  // LATTE_CLIENT_PLUGIN_STATE_MACHINES_H_
