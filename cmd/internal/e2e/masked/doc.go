// Package masked tests masks on real servers, and looks for their clear values in all that a deployment sends, stores and prints.
package masked
