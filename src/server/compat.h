/*
 * Every difference between the supported versions of PostgreSQL.
 */
#ifndef WC_SERVER_COMPAT_H
#define WC_SERVER_COMPAT_H

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/acl.h"

#if PG_VERSION_NUM >= 160000
#define wc_owns_relation(relid) object_ownercheck(RelationRelationId, relid, GetUserId())
#else
#define wc_owns_relation(relid) pg_class_ownercheck(relid, GetUserId())
#endif

#endif
