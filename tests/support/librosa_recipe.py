"""MUStARD's acoustic recipe in plain librosa: the reference for `encoders.acoustic`."""

import librosa
import numpy as np

RATE = 22050


def librosa_features(sound):
    sound = librosa.util.fix_length(sound, size=max(len(sound), RATE // 2))
    magnitudes, phase = librosa.magphase(librosa.stft(sound, n_fft=2048, hop_length=512))
    width = int(librosa.time_to_frames(0.2, sr=RATE))
    repeating = librosa.decompose.nn_filter(
        magnitudes, aggregate=np.median, metric="cosine", width=width
    )
    background = np.minimum(magnitudes, repeating)
    mask = librosa.util.softmask(magnitudes - background, 4 * background, power=2)
    voice = librosa.istft(mask * magnitudes * phase)

    mfcc = librosa.feature.mfcc(y=voice, sr=RATE, n_mfcc=13)
    mel = librosa.feature.melspectrogram(y=voice, sr=RATE, n_mels=128, fmax=8000)
    centroid = librosa.feature.spectral_centroid(S=magnitudes, sr=RATE)
    frames = np.vstack(
        [mfcc, librosa.feature.delta(mfcc), mel, librosa.feature.delta(mel), centroid]
    )
    count = frames.shape[1]
    return librosa.util.sync(frames, range(1, count, count // 10)).mean(axis=1)
