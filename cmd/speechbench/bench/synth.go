package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Speaker is one voice of a speech synthesiser, and what it says.
type Speaker struct {
	Program string // flite or espeak-ng
	Voice   string
	// Lines are sentences, and a few short closing ones, each of which becomes a clip.
	Lines []string
}

var english = []string{
	"Tomorrow will be mostly cloudy, with a high of fourteen degrees and a light wind from the west.",
	"I have set a timer for twelve minutes.",
	"Sure, the kitchen lights are off now, and the front door is locked.",
	"You have three things today: the dentist at nine, lunch with your sister, and a parcel to collect.",
	"The next train leaves at a quarter past six from platform two.",
	"Sorry, I could not find that album in your library.",
	"First, bring the water to a boil. Then add the pasta, and stir it now and then.",
	"A leap year has three hundred and sixty six days.",
	"Anything else?", "Enjoy!", "Okay?", "Good night.",
}

// Speakers are the built-in voices, in five languages.
func Speakers() []Speaker {
	return []Speaker{
		{"flite", "slt", english},
		{"flite", "kal16", english},
		{"espeak-ng", "en-us", english},
		{"flite", "rms", english},
		{"flite", "awb", english},
		{"espeak-ng", "de+f3", []string{
			"Morgen wird es meist bewölkt, bei vierzehn Grad und leichtem Wind aus Westen.",
			"Der Wecker ist auf sieben Uhr gestellt.",
			"Gern, das Licht in der Küche ist jetzt aus, und die Haustür ist abgeschlossen.",
			"Der nächste Zug fährt um Viertel nach sechs von Gleis zwei.",
			"Zuerst das Wasser aufkochen. Dann die Nudeln hineingeben und ab und zu umrühren.",
			"Dieses Album habe ich leider nicht gefunden.",
			"Noch etwas?", "Gute Nacht.",
		}},
		{"espeak-ng", "es", []string{
			"Mañana estará nublado, con una máxima de catorce grados y viento flojo del oeste.",
			"He puesto un temporizador de doce minutos.",
			"Claro, la luz de la cocina está apagada y la puerta está cerrada.",
			"El próximo tren sale a las seis y cuarto del andén dos.",
			"Primero, hierve el agua. Después, añade la pasta y remueve de vez en cuando.",
			"Lo siento, no encuentro ese disco.",
			"¿Algo más?", "De nada.",
		}},
		{"espeak-ng", "cmn", []string{
			"明天多云，最高气温十四度，有轻微的西风。",
			"已经为你设置了十二分钟的计时器。",
			"好的，厨房的灯已经关了，大门也锁好了。",
			"下一班火车六点一刻从二号站台出发。",
			"先把水烧开。然后放入面条，偶尔搅拌一下。",
			"抱歉，我没有找到这张专辑。",
			"好吗？", "晚安。",
		}},
		{"espeak-ng", "ru+m3", []string{
			"Завтра будет облачно, до четырнадцати градусов, ветер западный, слабый.",
			"Таймер на двенадцать минут запущен.",
			"Конечно, свет на кухне выключен, а входная дверь заперта.",
			"Следующий поезд отправляется в четверть седьмого со второго пути.",
			"Сначала вскипятите воду. Потом добавьте макароны и иногда помешивайте.",
			"К сожалению, этот альбом не найден.",
			"Что ещё?", "Готово.",
		}},
	}
}

// Synthesize runs each speaker's program to make its clips.
func Synthesize(speakers []Speaker) ([]Voice, error) {
	dir, err := os.MkdirTemp("", "speechbench")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // at worst, one clip stays behind
	path := filepath.Join(dir, "clip.wav")

	var voices []Voice
	for _, speaker := range speakers {
		voice := Voice{Name: speaker.Program + " " + speaker.Voice, dry: true}
		for _, line := range speaker.Lines {
			args := []string{"-v", speaker.Voice, "-w", path, line}
			if speaker.Program == "flite" {
				args = []string{"-voice", speaker.Voice, "-o", path, "-t", line}
			}
			if err := exec.Command(speaker.Program, args...).Run(); err != nil {
				return nil, fmt.Errorf("making clips with %s: %w; give a folder of WAV clips, or: sudo apt install flite espeak-ng", voice.Name, err)
			}
			c, err := readClip(path)
			if err != nil {
				return nil, fmt.Errorf("a clip from %s: %w", voice.Name, err)
			}
			voice.clips = append(voice.clips, c)
		}
		voices = append(voices, voice)
	}
	return voices, nil
}
