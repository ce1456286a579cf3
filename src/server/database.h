/*
 * Commands on whole databases, which know nothing of the files under widecol/. DROP DATABASE
 * removes them, and a database that has any is refused as a template.
 */
#ifndef WC_SERVER_DATABASE_H
#define WC_SERVER_DATABASE_H

extern void wc_database_init(void);

#endif
