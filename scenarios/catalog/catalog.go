// Package catalog holds the scenarios that ship with the command.
//
// Each folder is one bug. Every YAML file directly in a folder is a scenario
// named FOLDER/FILE, and the manifests it uses are in subfolders.
package catalog

import "embed"

// FS holds every folder of the catalogue.
//
//go:embed */*
var FS embed.FS
