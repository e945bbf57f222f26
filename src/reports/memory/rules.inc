// The rules on how memory is used.
ACCELKIT_RULE(unused_allocation_rule)
ACCELKIT_RULE(mostly_untouched_rule)
ACCELKIT_RULE(leak_rule)
ACCELKIT_RULE(early_allocation_rule)
ACCELKIT_RULE(late_release_rule)
ACCELKIT_RULE(redundant_copy_rule)
ACCELKIT_RULE(unread_store_rule)
ACCELKIT_RULE(strided_access_rule)
