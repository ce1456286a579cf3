/*
 * The engine's host in the unit tests: errors, faults, locks, the clock and transactions.
 *
 * One WcEngine stands for one process. Processes overlap by nesting: whenever the engine calls the
 * host with no lock held, a hook may run another engine.
 */
#ifndef WC_TEST_HOST_H
#define WC_TEST_HOST_H

#include "check.h"
#include "lsm/engine.h"
#include "lsm/snapshot.h"

typedef enum Failure
{
	FAILURE_NONE,
	FAILURE_RAISED, /* by the engine */
	FAILURE_INJECTED,
	FAILURE_CRASH
} Failure;

/* The calls that can fail. */
typedef enum Call
{
	CALL_MEMORY = 1,
	CALL_INTERRUPT = 2,
	CALL_READ = 4,
	CALL_WRITE = 8
} Call;

/* Strikes once, at the countdown'th call of the given kinds inside host_try(). */
typedef struct Fault
{
	int calls;
	uint64_t countdown;
	Failure failure;
} Fault;

typedef struct Host
{
	WcArena *arena; /* all that a crash loses */
	WcShared *shared;
	WcShared *standby; /* of a second server, to which each change to the files comes at once */
	bool on_standby;   /* which of the two the running process belongs to */
	int64_t now;
	Fault fault;
	bool forged;              /* the files may name any transaction */
	char message[512];        /* of the last failure */
	WcErrorClass error_class; /* of the last that the engine raised */

	void (*overlap)(void);
	bool (*pause)(void); /* false cancels the wait; without one, waiting fails the test */
} Host;

extern Host host;

/* Starts with no files, transactions or hooks, and frees what an earlier start left. */
extern void host_start(const WcEngineOptions *options);

/* Loses all memory. Running transactions abort. After a crash, unsynced bytes are lost too. */
extern void host_restart(bool crashed);

/* As a clean restart, but the standby's shared memory becomes the primary's. */
extern void host_promote(void);

extern WcEngine *host_connect(void);

/* The primary may run while the standby holds locks, but none of the standby's processes may. */
extern bool host_standby_is_locked(void);

/* Runs the work, and returns whether a crash ended it. */
extern bool host_crashes(void (*work)(void *argument), void *argument);

/*
 * Runs the work and, after an error, cleans up as base/host.h says. Only inside it do faults strike
 * and processes overlap. An error outside fails the test, and the hooks start outside.
 */
extern Failure host_try(WcEngine *engine, void (*work)(void *argument), void *argument);
extern _Noreturn void host_fail(Failure failure, const char *message);

/* Whether the fault strikes now. A crash does not return. */
extern bool host_fault_strikes(Call call);

/* Lets other processes run, and then fails if the fault strikes. */
extern void host_call(Call call);

extern uint64_t host_begin(void);
extern void host_end(uint64_t xid, bool commit);

typedef struct Snapshot
{
	WcSnapshot base;
	uint64_t commits; /* it sees the first so many */
} Snapshot;

/* It holds the horizon back until its arena goes. */
extern Snapshot *host_snapshot(WcArena *arena);
extern bool host_snapshot_sees(const Snapshot *snapshot, uint64_t xid);

#endif
