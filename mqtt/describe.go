package mqtt

import "strings"

// Describe says where a valid Config publishes and what it allows, without its login. It is "" if MQTT is off.
func (c Config) Describe(deviceID string) string {
	if c.Broker == "" {
		return ""
	}
	broker, _ := c.endpoint()
	facts := []string{broker.String(), "topics under " + c.TopicPrefix + "/" + deviceID}
	for _, fact := range []struct {
		holds bool
		text  string
	}{
		{broker.username != "", "a user name"},
		{broker.password != "", "a password from the URL"},
		{c.PasswordFile != "", "a password from a file"},
		{c.TLS.CAFile != "", "a private CA"},
		{c.TLS.CertFile != "", "a client certificate"},
		{c.Discovery, "discovery under " + c.DiscoveryPrefix},
		{!c.Discovery, "no discovery"},
		{c.Transcripts, "publishes what people say"},
		{c.ErrorText, "publishes the text of errors"},
		{c.OpenMicrophone, "may open the microphone"},
	} {
		if fact.holds {
			facts = append(facts, fact.text)
		}
	}
	return strings.Join(facts, ", ")
}
