// Package cluster runs a private PostgreSQL server for as long as anybody is using it.
//
// The server listens only on a Unix socket, in a folder that only its owner can enter. Three
// file locks coordinate the processes that share it:
//
//	clients  shared by every user; the keeper takes it alone to stop the server
//	start    held by the one user that is checking on the server, or starting it
//	keeper   held by the keeper, a detached process that waits for the clients lock
//
// The kernel releases a lock when its holder dies, so a user that is killed leaves nothing running.
package cluster
