// Package rpg tests the files that RPG applications really have: those without
// a unique key, those with several members, and those that nothing captures.
package rpg
