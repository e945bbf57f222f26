// Compiles only if our declarations agree with NVIDIA's headers.
#include <nvtx3/nvToolsExt.h>

#include "collectors/nvtx/abi.h"

namespace accelkit::nvtx {
namespace {

template <class Ours, class Theirs>
constexpr bool same(Ours ours, Theirs theirs) {
  return static_cast<int64_t>(ours) == static_cast<int64_t>(theirs);
}

static_assert(same(callbacks_table, NVTX_ETID_CALLBACKS));
static_assert(same(Module::core, NVTX_CB_MODULE_CORE) && same(Module::core2, NVTX_CB_MODULE_CORE2));
static_assert(same(no_depth_tracking, NVTX_NO_PUSH_POP_TRACKING));
static_assert(offsetof(Callbacks, get_functions) ==
              offsetof(NvtxExportTableCallbacks, GetModuleFunctionTable));
static_assert(sizeof(Attributes) == sizeof(nvtxEventAttributes_t));
static_assert(offsetof(Attributes, message_type) == offsetof(nvtxEventAttributes_t, messageType));
static_assert(offsetof(Attributes, message) == offsetof(nvtxEventAttributes_t, message));
static_assert(same(MessageType::narrow, NVTX_MESSAGE_TYPE_ASCII));
static_assert(same(MessageType::wide, NVTX_MESSAGE_TYPE_UNICODE));
static_assert(same(MessageType::registered, NVTX_MESSAGE_TYPE_REGISTERED));

static_assert(same(Core::mark_ex, NVTX_CBID_CORE_MarkEx));
static_assert(same(Core::mark_a, NVTX_CBID_CORE_MarkA));
static_assert(same(Core::mark_w, NVTX_CBID_CORE_MarkW));
static_assert(same(Core::start_ex, NVTX_CBID_CORE_RangeStartEx));
static_assert(same(Core::start_a, NVTX_CBID_CORE_RangeStartA));
static_assert(same(Core::start_w, NVTX_CBID_CORE_RangeStartW));
static_assert(same(Core::end, NVTX_CBID_CORE_RangeEnd));
static_assert(same(Core::push_ex, NVTX_CBID_CORE_RangePushEx));
static_assert(same(Core::push_a, NVTX_CBID_CORE_RangePushA));
static_assert(same(Core::push_w, NVTX_CBID_CORE_RangePushW));
static_assert(same(Core::pop, NVTX_CBID_CORE_RangePop));
static_assert(same(Core::name_thread_a, NVTX_CBID_CORE_NameOsThreadA));
static_assert(same(Core::name_thread_w, NVTX_CBID_CORE_NameOsThreadW));
static_assert(same(Core2::mark, NVTX_CBID_CORE2_DomainMarkEx));
static_assert(same(Core2::start, NVTX_CBID_CORE2_DomainRangeStartEx));
static_assert(same(Core2::end, NVTX_CBID_CORE2_DomainRangeEnd));
static_assert(same(Core2::push, NVTX_CBID_CORE2_DomainRangePushEx));
static_assert(same(Core2::pop, NVTX_CBID_CORE2_DomainRangePop));
static_assert(same(Core2::register_string_a, NVTX_CBID_CORE2_DomainRegisterStringA));
static_assert(same(Core2::register_string_w, NVTX_CBID_CORE2_DomainRegisterStringW));
static_assert(same(Core2::create_domain_a, NVTX_CBID_CORE2_DomainCreateA));
static_assert(same(Core2::create_domain_w, NVTX_CBID_CORE2_DomainCreateW));

}  // namespace
}  // namespace accelkit::nvtx
