/*
 * A custom scan takes the place of the Aggregate node. The foreign scan stays below it, so
 * conditions, parameters, rights and EXPLAIN work as they do for any scan.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/extensible.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "utils/fmgroids.h"

#include "fdw/path.h"
#include "fdw/scan.h"
#include "fdw/summary.h"
#include "fdw/ts.h"

#define NODE_NAME "widecol summary"

/* Of the cost of returning the tuples. */
#define COST_SHARE 0.25

typedef enum Statistic
{
	STATISTIC_NONE,
	STATISTIC_COUNT,
	STATISTIC_MIN_TS,
	STATISTIC_MAX_TS
} Statistic;

/* The members of a path's private list. A plan's holds only the statistics. */
enum
{
	PRIVATE_STATISTICS,
	PRIVATE_AGGREGATES,
	PRIVATE_HAVING
};

typedef struct Summarizing
{
	CustomScanState node;
	bool done;
} Summarizing;

static void
begin_custom_scan(CustomScanState *node, EState *estate, int eflags)
{
	const CustomScan *plan = (CustomScan *) node->ss.ps.plan;

	node->custom_ps = list_make1(ExecInitNode(linitial(plan->custom_plans), estate, eflags));
}

static void
store_summary(CustomScanState *node, WcSummary summary)
{
	const CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	ListCell *cell;

	foreach (cell, plan->custom_private)
	{
		Statistic statistic = lfirst_int(cell);
		int index = foreach_current_index(cell);

		slot->tts_isnull[index] = statistic != STATISTIC_COUNT && summary.count == 0;
		if (statistic == STATISTIC_COUNT)
			slot->tts_values[index] = Int64GetDatum(summary.count);
		else if (summary.count > 0)
			slot->tts_values[index] =
				wc_ts_to_datum(TupleDescAttr(slot->tts_tupleDescriptor, index)->atttypid,
							   statistic == STATISTIC_MIN_TS ? summary.min_ts : summary.max_ts);
	}
	node->ss.ps.ps_ExprContext->ecxt_scantuple = ExecStoreVirtualTuple(slot);
}

/* Not through ExecScan(), which under EvalPlanQual would take this node for a join. */
static TupleTableSlot *
exec_custom_scan(CustomScanState *node)
{
	PlanState *state = &node->ss.ps;

	if (((Summarizing *) node)->done)
		return NULL;
	((Summarizing *) node)->done = true;

	ResetExprContext(state->ps_ExprContext);
	store_summary(node, wc_scan_summarize(linitial(node->custom_ps)));
	if (!ExecQual(state->qual, state->ps_ExprContext))
		return NULL;
	return state->ps_ProjInfo ? ExecProject(state->ps_ProjInfo) : node->ss.ss_ScanTupleSlot;
}

static void
rescan_custom_scan(CustomScanState *node)
{
	PlanState *scan = linitial(node->custom_ps);

	((Summarizing *) node)->done = false;
	if (node->ss.ps.chgParam != NULL)
		UpdateChangedParamSet(scan, node->ss.ps.chgParam);
	ExecReScan(scan);
}

static void
end_custom_scan(CustomScanState *node)
{
	ExecEndNode(linitial(node->custom_ps));
}

static Node *
create_custom_scan_state(CustomScan *plan)
{
	static const CustomExecMethods methods = {
		.CustomName = NODE_NAME,
		.BeginCustomScan = begin_custom_scan,
		.ExecCustomScan = exec_custom_scan,
		.EndCustomScan = end_custom_scan,
		.ReScanCustomScan = rescan_custom_scan,
	};
	CustomScanState *node = (CustomScanState *) newNode(sizeof(Summarizing), T_CustomScanState);

	node->methods = &methods;
	return (Node *) node;
}

static const CustomScanMethods scan_methods = {NODE_NAME, create_custom_scan_state};

static Plan *
plan_custom_path(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
				 List *children)
{
	CustomScan *plan = makeNode(CustomScan);

	plan->scan.plan.targetlist = tlist;
	plan->scan.plan.qual = list_nth(path->custom_private, PRIVATE_HAVING);
	plan->custom_plans = children;
	plan->custom_private = list_nth(path->custom_private, PRIVATE_STATISTICS);
	plan->custom_scan_tlist =
		add_to_flat_tlist(NIL, list_nth(path->custom_private, PRIVATE_AGGREGATES));
	plan->methods = &scan_methods;
	return &plan->scan.plan;
}

static Statistic
statistic_of(const WcSubject *subject, const Aggref *aggregate)
{
	const WcColumn *column;

	if (!IsA(aggregate, Aggref) || aggregate->aggfilter != NULL || aggregate->aggdistinct != NIL ||
		aggregate->aggorder != NIL)
		return STATISTIC_NONE;
	if (aggregate->aggfnoid == F_COUNT_)
		return STATISTIC_COUNT;
	if (subject->table->layout != WC_LAYOUT_CELLS || list_length(aggregate->args) != 1)
		return STATISTIC_NONE;

	column = wc_subject_column(subject, (Node *) linitial_node(TargetEntry, aggregate->args)->expr);
	if (column != subject->table->ts_column)
		return STATISTIC_NONE;
	switch (aggregate->aggfnoid)
	{
		case F_COUNT_ANY:
			return STATISTIC_COUNT;
		case F_MIN_INT8:
		case F_MIN_TIMESTAMPTZ:
			return STATISTIC_MIN_TS;
		case F_MAX_INT8:
		case F_MAX_TIMESTAMPTZ:
			return STATISTIC_MAX_TS;
		default:
			return STATISTIC_NONE;
	}
}

/* The table's own scan, if that returns just the rows that the query wants. */
static Path *
find_exact_scan(const WcPlanner *planner)
{
	RelOptInfo *rel = planner->subject.rel;
	int exact = 0;
	ListCell *cell;

	foreach (cell, planner->conditions)
		exact += ((WcCondition *) lfirst(cell))->exact;
	if (exact < list_length(rel->baserestrictinfo) || planner->subject.root->hasPseudoConstantQuals)
		return NULL;

	foreach (cell, rel->pathlist)
	{
		Path *path = lfirst(cell);

		if (IsA(path, ProjectionPath))
			path = ((ProjectionPath *) path)->subpath;
		if (IsA(path, ForeignPath) && path->param_info == NULL)
			return path;
	}
	return NULL;
}

static void
add_summary_path(RelOptInfo *output, Path *scan, List *private)
{
	static const CustomPathMethods methods = {.CustomName = NODE_NAME,
											  .PlanCustomPath = plan_custom_path};
	CustomPath *path = makeNode(CustomPath);

	path->path.pathtype = T_CustomScan;
	path->path.parent = output;
	path->path.pathtarget = output->reltarget;
	path->path.parallel_safe = output->consider_parallel && scan->parallel_safe;
	path->path.rows = 1;
	path->path.startup_cost = path->path.total_cost =
		scan->startup_cost + (scan->total_cost - scan->startup_cost) * COST_SHARE;
	path->custom_paths = list_make1(scan);
	path->custom_private = private;
	path->methods = &methods;
	add_path(output, &path->path);
}

static void
get_foreign_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
						RelOptInfo *output, void *extra)
{
	const WcPlanner *planner = input->fdw_private;
	List *statistics = NIL;
	List *aggregates;
	Node *having;
	Path *scan;
	ListCell *cell;

	/* A table that is proved empty, or that has children, was never planned as a scan. */
	if (stage != UPPERREL_GROUP_AGG || input->reloptkind != RELOPT_BASEREL || planner == NULL ||
		root->parse->groupClause != NIL || root->parse->groupingSets != NIL)
		return;

	having = ((GroupPathExtraData *) extra)->havingQual;
	aggregates = list_concat_unique(
		NIL, pull_var_clause((Node *) list_make2(output->reltarget->exprs, having),
							 PVC_INCLUDE_AGGREGATES | PVC_INCLUDE_PLACEHOLDERS));
	foreach (cell, aggregates)
		statistics = lappend_int(statistics, statistic_of(&planner->subject, lfirst(cell)));
	if (statistics == NIL || list_member_int(statistics, STATISTIC_NONE))
		return;

	scan = find_exact_scan(planner);
	if (scan != NULL)
		add_summary_path(output, scan, list_make3(statistics, aggregates, having));
}

void
wc_summary_init(void)
{
	RegisterCustomScanMethods(&scan_methods);
}

void
wc_summary_add_callbacks(FdwRoutine *routine)
{
	routine->GetForeignUpperPaths = get_foreign_upper_paths;
}
