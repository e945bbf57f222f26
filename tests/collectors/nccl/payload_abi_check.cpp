// Compiles only if our declarations agree with NVIDIA's headers.
#include <nvtx3/nvToolsExtPayload.h>

#include "collectors/nvtx/abi.h"
#include "collectors/nvtx/payload_abi.h"

namespace accelkit::nvtx {
namespace {

template <class Ours, class Theirs>
constexpr bool same(Ours ours, Theirs theirs) {
  return static_cast<int64_t>(ours) == static_cast<int64_t>(theirs);
}

static_assert(NVTX_EXT_PAYLOAD_COMPATID >= oldest_payload_revision &&
              NVTX_EXT_PAYLOAD_COMPATID <= newest_payload_revision);
static_assert(same(payload_module, NVTX_EXT_PAYLOAD_MODULEID));
static_assert(same(extended_payload_type, NVTX_PAYLOAD_TYPE_EXT));
static_assert(same(PayloadSlot::register_schema, NVTX3EXT_CBID_nvtxPayloadSchemaRegister));
static_assert(same(PayloadSlot::push, NVTX3EXT_CBID_nvtxRangePushPayload));
static_assert(same(PayloadSlot::pop, NVTX3EXT_CBID_nvtxRangePopPayload));
static_assert(same(FieldType::plain_int, NVTX_PAYLOAD_ENTRY_TYPE_INT));
static_assert(same(FieldType::uint64, NVTX_PAYLOAD_ENTRY_TYPE_UINT64));
static_assert(same(FieldType::size, NVTX_PAYLOAD_ENTRY_TYPE_SIZE));
static_assert(same(Schema::has_id, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID));
static_assert(same(Schema::has_fields, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                                           NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES));

static_assert(sizeof(Field) == sizeof(nvtxPayloadSchemaEntry_t));
static_assert(offsetof(Attributes, payload_type) == offsetof(nvtxEventAttributes_t, payloadType));
static_assert(offsetof(Attributes, reserved) == offsetof(nvtxEventAttributes_t, reserved0));
static_assert(offsetof(Attributes, payload) == offsetof(nvtxEventAttributes_t, payload));
static_assert(offsetof(Segment, slot_count) == offsetof(nvtxExtModuleSegment_t, slotCount));
static_assert(offsetof(Segment, slots) == offsetof(nvtxExtModuleSegment_t, functionSlots));
static_assert(offsetof(Extension, module) == offsetof(nvtxExtModuleInfo_t, moduleId));
static_assert(offsetof(Extension, revision) == offsetof(nvtxExtModuleInfo_t, compatId));
static_assert(offsetof(Extension, segment_count) == offsetof(nvtxExtModuleInfo_t, segmentsCount));
static_assert(offsetof(Extension, segments) == offsetof(nvtxExtModuleInfo_t, segments));
static_assert(offsetof(Payload, schema) == offsetof(nvtxPayloadData_t, schemaId));
static_assert(offsetof(Payload, bytes) == offsetof(nvtxPayloadData_t, size));
static_assert(offsetof(Payload, data) == offsetof(nvtxPayloadData_t, payload));
static_assert(offsetof(Field, flags) == offsetof(nvtxPayloadSchemaEntry_t, flags));
static_assert(offsetof(Field, type) == offsetof(nvtxPayloadSchemaEntry_t, type));
static_assert(offsetof(Field, name) == offsetof(nvtxPayloadSchemaEntry_t, name));
static_assert(offsetof(Field, offset) == offsetof(nvtxPayloadSchemaEntry_t, offset));
static_assert(offsetof(Schema, members_set) == offsetof(nvtxPayloadSchemaAttr_t, fieldMask));
static_assert(offsetof(Schema, fields) == offsetof(nvtxPayloadSchemaAttr_t, entries));
static_assert(offsetof(Schema, field_count) == offsetof(nvtxPayloadSchemaAttr_t, numEntries));
static_assert(offsetof(Schema, id) == offsetof(nvtxPayloadSchemaAttr_t, schemaId));

}  // namespace
}  // namespace accelkit::nvtx
