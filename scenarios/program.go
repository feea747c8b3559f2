package scenarios

// Program is one version of an operator that runs from its own main package, as a
// process. Operator and the steps that restart or upgrade name it as they name an
// operator of a harness.
type Program struct {
	Name    string
	Version string `json:",omitempty"`
	// Main is the main package as it was written: a folder, relative to the folder of
	// Pos.File unless it is absolute, or "module:IMPORT/PATH".
	Main string
	// Ref, when set, is the git revision to build in place of the working tree.
	Ref string `json:",omitempty"`
	// Deployment is "namespace/name". The container of that installed Deployment gives
	// the arguments, variables, mounts, namespace and service account. Container names
	// it, where the Deployment has several.
	Deployment string `json:",omitempty"`
	Container  string `json:",omitempty"`
	// Args and Env add to the container's.
	Args []string          `json:",omitempty"`
	Env  map[string]string `json:",omitempty"`
	// Install holds the manifests that come with this version. They are installed
	// after the scenario's own when it starts, or when an upgrade leads to it.
	Install []Object `json:",omitempty"`
	Pos     Position
}
