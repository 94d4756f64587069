// Package problem is the catalogue of what can go wrong in agentd, with a file for each part.
//
// Each problem is declared once, with its stable code, its message and its fix. A part returns one as an error,
// and code that must tell them apart uses errors.Is:
//
//	return problem.BadConfig.With(err.Error())
package problem
