package config

import _ "embed"

var (
	//go:embed ccdgen.schema.json
	ccdgenSchema string
	//go:embed deploy.schema.json
	deploySchema string
)

// EditorSchemas gives the JSON Schemas of ccdgen.yaml and deploy.yaml. They serve
// editors only: the programs check both files by themselves, and accept more,
// such as a setting's words in any letter case.
func EditorSchemas() (ccdgen, deploy []byte) { return []byte(ccdgenSchema), []byte(deploySchema) }
