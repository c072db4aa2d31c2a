package deploy

import "github.com/ccdgen/ccdgen/runtime/internal/mysql"

// TargetTLS is the key target_tls of deploy.yaml. With any of its keys, every connection to MySQL must be encrypted.
type TargetTLS struct {
	// CA, Certificate and Key name PEM files.
	CA          string `yaml:"ca"`
	Certificate string `yaml:"certificate"`
	Key         string `yaml:"key"`
	ServerName  string `yaml:"server_name"`
}

// TargetAccess gives what it takes to sign on to MySQL, besides the DSN.
func (c *Config) TargetAccess() mysql.Access {
	resolve := func(path string) string {
		if path == "" {
			return ""
		}
		return c.Resolve(path)
	}
	return mysql.Access{
		PasswordFile: resolve(c.TargetPasswordFile),
		CA:           resolve(c.TargetTLS.CA),
		Certificate:  resolve(c.TargetTLS.Certificate),
		Key:          resolve(c.TargetTLS.Key),
		ServerName:   c.TargetTLS.ServerName,
	}
}
