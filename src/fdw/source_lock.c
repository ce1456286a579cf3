/*
 * Adds the owners of source tables to a finished plan's range table, where nothing but the plan
 * cache's locking looks at them.
 */
#include "postgres.h"

#include "fdw/source_lock.h"

#include "catalog/pg_class.h"
#include "nodes/makefuncs.h"
#include "optimizer/planner.h"

#include "fdw/table.h"

static planner_hook_type next_planner;

static RangeTblEntry *
make_lock_entry(const WcTable *table, LOCKMODE lockmode)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	entry->rtekind = RTE_RELATION;
	entry->relid = table->relid;
	entry->relkind = RELKIND_FOREIGN_TABLE;
	entry->rellockmode = lockmode;
	entry->eref = makeAlias(table->name, NIL);
	return entry;
}

static PlannedStmt *
plan_and_add_owners(Query *query, const char *string, int cursor_options, ParamListInfo params)
{
	PlannedStmt *plan = next_planner(query, string, cursor_options, params);
	int count = list_length(plan->rtable);

	for (int i = 0; i < count; i++)
	{
		const RangeTblEntry *entry = list_nth(plan->rtable, i);

		if (entry->rtekind != RTE_RELATION || entry->relkind != RELKIND_FOREIGN_TABLE ||
			!wc_table_is_widecol(entry->relid))
			continue;

		const WcTable *table = wc_table_open(entry->relid, entry->rellockmode);

		if (table->owner != table)
			plan->rtable = lappend(plan->rtable, make_lock_entry(table->owner, entry->rellockmode));
	}
	return plan;
}

void
wc_source_lock_init(void)
{
	next_planner = planner_hook != NULL ? planner_hook : standard_planner;
	planner_hook = plan_and_add_owners;
}
