// Package guest tests that ccdgen is a good guest in a shop's production MySQL: that it gives
// way to the shop, and that a DBA's routine work stops nothing that is still safe.
package guest
