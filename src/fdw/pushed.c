/*
 * A plan is copied and sent to workers as a node tree, so the plain data travels as one bytea.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "fdw/pushed.h"

typedef struct Packed
{
	int32 varlena_header;
	Index relid;
	int order;
	bool sparse;
	bool as_of;
	int nsteps;
	WcBoundStep steps[FLEXIBLE_ARRAY_MEMBER];
} Packed;

/* The members of a plan's private list. */
enum
{
	PRIVATE_PACKED,
	PRIVATE_ATTRS,
	PRIVATE_CLAUSES
};

/* They belong to the planner, and can be neither printed nor sent to a worker. */
static Node *
strip_placeholders(Node *node, void *context)
{
	if (node != NULL && IsA(node, PlaceHolderVar))
		return strip_placeholders((Node *) ((PlaceHolderVar *) node)->phexpr, context);
	return expression_tree_mutator(node, strip_placeholders, context);
}

List *
wc_pushed_pack(const WcSubject *subject, List *conditions, const WcReaderOptions *options)
{
	List *steps = NIL;
	List *clauses = NIL;
	List *attrs = NIL;
	ListCell *cell;

	foreach (cell, conditions)
	{
		WcCondition *condition = lfirst(cell);

		steps = list_concat(steps, condition->steps);
		clauses = lappend(clauses, condition->clause->clause);
	}
	if (subject->root->glob->lastPHId > 0)
		clauses = (List *) strip_placeholders((Node *) clauses, NULL);
	for (int attnum = -1; (attnum = bms_next_member(options->attrs, attnum)) >= 0;)
		attrs = lappend_int(attrs, attnum);

	size_t size = offsetof(Packed, steps) + list_length(steps) * sizeof(WcBoundStep);
	Packed *packed = palloc0(size);

	SET_VARSIZE(packed, size);
	packed->relid = subject->rel->relid;
	packed->order = options->order;
	packed->sparse = options->sparse;
	packed->as_of = options->as_of;
	foreach (cell, steps)
		packed->steps[packed->nsteps++] = *(WcBoundStep *) lfirst(cell);

	return list_make3(
		makeConst(BYTEAOID, -1, InvalidOid, -1, PointerGetDatum(packed), false, false), attrs,
		clauses);
}

WcPushed
wc_pushed_begin(List *private, List *arguments, PlanState *parent)
{
	const Packed *packed =
		(Packed *) DatumGetPointer(list_nth_node(Const, private, PRIVATE_PACKED)->constvalue);
	List *attnums = list_nth(private, PRIVATE_ATTRS);
	Bitmapset *attrs = NULL;
	ListCell *cell;

	foreach (cell, attnums)
		attrs = bms_add_member(attrs, lfirst_int(cell));
	return (WcPushed){
		.options = {attrs, packed->order, packed->sparse, packed->as_of},
		.relid = packed->relid,
		.clauses = list_nth(private, PRIVATE_CLAUSES),
		.steps = packed->steps,
		.nsteps = packed->nsteps,
		.arguments = ExecInitExprList(arguments, parent),
	};
}

WcSelection *
wc_pushed_select(const WcPushed *pushed, const WcTable *table, ExprContext *econtext)
{
	WcSelection *selection = wc_selection_create(&table->key);

	wc_bound_apply(selection, table, pushed->steps, pushed->nsteps, pushed->arguments, econtext);
	return selection;
}
